/* How the views treat Ruby's frames. */
#include "convert/symbol/presentation.h"

static const char *const interpreter[] = {
	"vm_*",        "rb_vm_*",    "rb_ec_exec_node*", "rb_yield*",  "rb_funcall*",
	"rb_call0*",   "invoke_*",   "*call_cfunc*",     "rb_ensure*", "rb_ec_ensure*",
	"rb_protect*", "rb_rescue*", "rb_vrescue*",      "jit_exec*",  NULL};

static const char *const collector[] = {"garbage_collect*", "gc_start*", "gc_rest*", "gc_continue*",
                                        "gc_mark*",         "gc_sweep*", NULL};
static const char *const compiler[] = {"[yz]jit::*",
                                       "rb_[yz]jit_*gen_entry_point",
                                       "rb_[yz]jit_compile_iseq",
                                       "rb_iseq_new*",
                                       "rb_iseq_compile*",
                                       "rb_parser_load_file",
                                       "ruby_yyparse",
                                       "pm_iseq_new*",
                                       "pm_parse*",
                                       "rb_parser_compile*",
                                       NULL};

/* The scripts that start a gem's program are installed outside the gem. */
static const char *const library_paths[] = {"/gems/",       "/lib/ruby/", "/bundle/bin/", "/bin/bundle",
                                            "/bin/puma",    "/bin/rails", "/bin/rake",    "/bin/sidekiq",
                                            "/bin/unicorn", NULL};

const struct presentation ruby_presentation = {
	.title = "Ruby",
	.language = "Ruby",
	.frame_type = "ruby",
	.colours = {"purple", "#a08cf0", "#d8cffc", TEXT_LIST("c")},
	.plumbing.interpreter = interpreter,
	.libraries.path_prefixes = TEXT_LIST("<internal:"),
	.libraries.path_parts = library_paths,
	.libraries.modules = TEXT_LIST("ruby", "libruby"),
	.libraries.the_rest = "the Ruby outside gems and the standard library",
	.work[WORK_COLLECTION] = {.managed = TEXT_LIST("GC.start", "GC.compact"), .native = collector},
	.work[WORK_COMPILATION].native = compiler,
	.work[WORK_LOADING].managed = TEXT_LIST("Kernel[#.]require*", "Kernel[#.]load"),
	.runs_what_it_loads = true,
	.c_function_tier = "c",
	.identifies_functions_by_place = true,
	.compiles_in_pieces = true,
	.enters_code_through_interpreter = true,
};
