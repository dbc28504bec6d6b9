/* How the views treat the JVM's frames. */
#include "convert/symbol/presentation.h"

static const char *const stubs[] = {
	"call_stub",     "I2C/C2I adapters*", "[iv]table *", "compiled method stub",
	"MethodHandle*", "*linkTo*",          NULL};
/* Java's own stack traces hide these too. */
static const char *const hidden_methods[] = {"*$$Lambda*", "java.lang.invoke.LambdaForm$*",
                                             "java.lang.invoke.*$Holder.*", NULL};
static const char *const entries[] = {"JavaCalls::*", "jni_invoke_*", "jni_Call*Method*", NULL};
/* They decide only where no evidence does. Servers, launchers and test runners matter most, since theirs is
 * the main class. */
static const char *const library_packages[] = {"java.",
                                               "javax.",
                                               "jdk.",
                                               "sun.",
                                               "com.sun.",
                                               "org.w3c.",
                                               "org.xml.",
                                               "jakarta.",
                                               "kotlin.",
                                               "kotlinx.",
                                               "scala.",
                                               "groovy.",
                                               "clojure.",
                                               "akka.",
                                               "okhttp3.",
                                               "okio.",
                                               "reactor.",
                                               "junit.",
                                               "org.apache.",
                                               "org.eclipse.",
                                               "org.hibernate.",
                                               "org.junit.",
                                               "org.testng.",
                                               "org.slf4j.",
                                               "org.springframework.",
                                               "org.codehaus.",
                                               "org.jetbrains.",
                                               "org.jboss.",
                                               "org.gradle.",
                                               "worker.org.",
                                               "org.glassfish.",
                                               "org.openjdk.",
                                               "com.fasterxml.",
                                               "com.google.",
                                               "ch.qos.",
                                               "io.netty.",
                                               "io.grpc.",
                                               "io.vertx.",
                                               "io.quarkus.",
                                               "io.ktor.",
                                               "play.core.",
                                               NULL};
static const char *const relocated_packages[] = {
	"*.shaded.*",    "shaded.*",       "*.shade.*",      "*.shadow.*",
	"*.relocated.*", "*.repackaged.*", "*.thirdparty.*", NULL};

/* JDK 8 does not tell the kernel its threads' names, so the functions at their roots are listed too. */
static const char *const collector[] = {
	"GCTaskThread::run",   "GangWorker::*",           "WorkerThread::run",     "Concurrent*Thread::run*",
	"VM_*Collect*::doit*", "VM_*GC*::doit*",          "VM_G1*::doit*",         "VM_CGC_Operation::doit*",
	"VM_CMS_*::doit*",     "VM_[XZ]Operation::doit*", "VM_Shenandoah*::doit*", NULL};
static const char *const collector_threads[] = {
	"GC Thread#*", "GC task thread*", "ParGC Thread#*", "Gang worker#*", "G1 *", "CMS *",
	"[XZ]Worker*", "[XZ]Driver*",     "[XZ]Director",   "Shenandoah *",  NULL};
static const char *const compiler[] = {"CompileBroker::*", "NMethodSweeper::*", NULL};
static const char *const compiler_threads[] = {"C[12] CompilerThre*", "JVMCI*", "Sweeper thread", NULL};
static const char *const class_loaders[] = {"java.lang.ClassLoader.defineClass*", "*Loader.loadClass",
                                            "*LoaderBase.loadClass",
                                            "java.lang.ClassLoader.findBootstrapClass*", NULL};
static const char *const class_loading[] = {"SystemDictionary::resolve_*", "InstanceKlass::link_class*",
                                            "JVM_DefineClass*", "JVM_LookupDefineClass", NULL};

const struct presentation jvm_presentation = {
	.title = "JVM",
	.language = "Java",
	.frame_type = "jvm",
	.colours = {"green", "#3fb4c4", "#a6e4ec", TEXT_LIST("c1")},
	.plumbing = {.stubs = stubs, .functions = hidden_methods, .entries = entries},
	.libraries.packages = library_packages,
	.libraries.generated_packages = TEXT_LIST("org.apache.jsp."),
	.libraries.relocated_packages = relocated_packages,
	.libraries.archives = TEXT_LIST("*.[jwe]ar", "*.zip", "*.jmod"),
	.libraries.application_origins = TEXT_LIST("*/WEB-INF/classes", "*/BOOT-INF/classes"),
	.libraries.modules = TEXT_LIST("java", "libjava", "libjli", "libjvm"),
	.work[WORK_COLLECTION] = {.native = collector, .threads = collector_threads},
	.work[WORK_COMPILATION] = {.native = compiler, .threads = compiler_threads},
	.work[WORK_LOADING] = {.managed = class_loaders, .native = class_loading},
	.packaged_sources = TEXT_LIST(".java", ".kt", ".scala", ".groovy", ".clj"),
	.has_packages = true,
};
