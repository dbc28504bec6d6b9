/* How the views treat Ruby's frames. */
#include "convert/symbol/presentation.h"

static const char *const interpreter[] = {
	"vm_*",        "rb_vm_*",    "rb_ec_exec_node*", "rb_yield*",  "rb_funcall*",
	"rb_call0*",   "invoke_*",   "*call_cfunc*",     "rb_ensure*", "rb_ec_ensure*",
	"rb_protect*", "rb_rescue*", "rb_vrescue*",      "jit_exec*",  NULL};

const struct presentation ruby_presentation = {
	.title = "Ruby",
	.language = "Ruby",
	.colours = {"purple", "#a08cf0", "#d8cffc", TEXT_LIST("c")},
	.plumbing.interpreter = interpreter,
	.libraries.path_prefixes = TEXT_LIST("<internal:"),
	.libraries.path_parts = TEXT_LIST("/gems/", "/lib/ruby/"),
	.libraries.modules = TEXT_LIST("ruby", "libruby"),
	.c_function_tier = "c",
	.identifies_functions_by_place = true,
	.compiles_in_pieces = true,
	.enters_code_through_interpreter = true,
};
