/* How the views treat V8's frames. */
#include "convert/symbol/presentation.h"

static const char *const stubs[] = {"*Handler",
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
static const char *const entries[] = {"v8::Function::Call",
                                      "v8::internal::Builtin_HandleApiCall",
                                      "v8::internal::*HandleApiCallHelper*",
                                      "v8::internal::FunctionCallbackArguments::Call*",
                                      "v8::internal::Execution::*",
                                      "v8::internal::(anonymous namespace)::Invoke*",
                                      NULL};

const struct presentation v8_presentation = {
	.title = "JavaScript",
	.language = "JavaScript",
	.colours = {"blue", "#62a4f0", "#b8dafc", TEXT_LIST("sparkplug", "maglev", "liftoff")},
	.plumbing = {.stubs = stubs, .entries = entries},
	.libraries.path_prefixes = TEXT_LIST("node:"),
	.libraries.path_parts = TEXT_LIST("/node_modules/"),
	.libraries.modules = TEXT_LIST("node", "libnode", "libv8", "libuv"),
	.native_namespace = "v8::internal::",
	.identifies_functions_by_place = true,
};
