/* How the views treat the JVM's frames. */
#include "convert/symbol/presentation.h"

static const char *const stubs[] = {
	"call_stub",     "I2C/C2I adapters*", "[iv]table *", "compiled method stub",
	"MethodHandle*", "*linkTo*",          NULL};
/* Java's own stack traces hide these too. */
static const char *const hidden_methods[] = {"*$$Lambda*", "java.lang.invoke.LambdaForm$*",
                                             "java.lang.invoke.*$Holder.*", NULL};
static const char *const entries[] = {"JavaCalls::*", "jni_invoke_*", "jni_Call*Method*", NULL};
static const char *const library_packages[] = {"java.",
                                               "javax.",
                                               "jdk.",
                                               "sun.",
                                               "com.sun.",
                                               "jakarta.",
                                               "kotlin.",
                                               "kotlinx.",
                                               "scala.",
                                               "groovy.",
                                               "clojure.",
                                               "org.apache.",
                                               "org.eclipse.",
                                               "org.hibernate.",
                                               "org.junit.",
                                               "org.slf4j.",
                                               "org.springframework.",
                                               "org.codehaus.",
                                               "org.jetbrains.",
                                               "com.fasterxml.",
                                               "com.google.",
                                               "ch.qos.",
                                               "io.netty.",
                                               "io.grpc.",
                                               NULL};

const struct presentation jvm_presentation = {
	.title = "JVM",
	.language = "Java",
	.colours = {"green", "#3fb4c4", "#a6e4ec", TEXT_LIST("c1")},
	.plumbing = {.stubs = stubs, .functions = hidden_methods, .entries = entries},
	.libraries.packages = library_packages,
	.libraries.modules = TEXT_LIST("java", "libjava", "libjli", "libjvm"),
	.packaged_sources = TEXT_LIST(".java", ".kt", ".scala", ".groovy", ".clj"),
	.has_packages = true,
};
