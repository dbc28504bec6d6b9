#include "convert/profile/plumbing.h"

#include <fnmatch.h>

/* Each list is of shell wildcards, and ends in NULL. Stubs that do work of their own, such as array copies,
 * inline caches and barriers, are not here. */
static const char *const jvm_stubs[] = {
	"call_stub",     "I2C/C2I adapters*", "[iv]table *", "compiled method stub",
	"MethodHandle*", "*linkTo*",          NULL};
/* Java's own stack traces hide these too. */
static const char *const jvm_methods[] = {"*$$Lambda*", "java.lang.invoke.LambdaForm$*",
                                          "java.lang.invoke.*$Holder.*", NULL};
static const char *const v8_stubs[] = {"*Handler",
                                       "Interpreter*",
                                       "Baseline*",
                                       "JSEntry*",
                                       "JSConstruct*",
                                       "JSBuiltinsConstructStub",
                                       "CEntry*",
                                       "Call_*",
                                       "CallApi*",
                                       "CallFunction*",
                                       "CallBound*",
                                       "Call*Varargs",
                                       "CallWith*",
                                       "Construct*",
                                       "Adaptor*",
                                       "*Trampoline",
                                       "JSRunMicrotasksEntry",
                                       "js-to-wasm*",
                                       "wasm-to-js*",
                                       "c-wasm-entry*",
                                       NULL};
static const char *const native_entries[] = {"JavaCalls::*",
                                             "jni_invoke_*",
                                             "jni_Call*Method*",
                                             "v8::Function::Call",
                                             "v8::internal::Builtin_HandleApiCall",
                                             "v8::internal::*HandleApiCallHelper*",
                                             "v8::internal::FunctionCallbackArguments::Call*",
                                             "v8::internal::Execution::*",
                                             "v8::internal::(anonymous namespace)::Invoke*",
                                             NULL};
static const char *const ruby_functions[] = {
	"vm_*",        "rb_vm_*",    "rb_ec_exec_node*", "rb_yield*",  "rb_funcall*",
	"rb_call0*",   "invoke_*",   "*call_cfunc*",     "rb_ensure*", "rb_ec_ensure*",
	"rb_protect*", "rb_rescue*", "rb_vrescue*",      "jit_exec*",  NULL};

static bool is_among(const char *const *wildcards, const char *name)
{
	while (*wildcards && fnmatch(*wildcards, name, 0))
		wildcards++;
	return *wildcards;
}

enum plumbing_role plumbing_role(const struct frame_table *table, const struct frame *frame)
{
	const char *name = frame_table_text(table, frame->name);
	bool is_stub = frame->kind == KIND_STUB;
	if (runtime_of_module(frame_table_text(table, frame->module)) == RUNTIME_RUBY)
		return !*name || is_among(ruby_functions, name) ? ROLE_RUBY_PLUMBING : ROLE_RUBY_WORK;
	if (frame->runtime == RUNTIME_JVM)
		return is_among(is_stub ? jvm_stubs : jvm_methods, name) ? ROLE_PLUMBING : ROLE_WORK;
	if (frame->runtime == RUNTIME_V8)
		return is_stub && is_among(v8_stubs, name) ? ROLE_PLUMBING : ROLE_WORK;
	return frame->module && is_among(native_entries, name) ? ROLE_PLUMBING : ROLE_WORK;
}
