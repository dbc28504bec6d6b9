#include "agent/jvm/redefinition.h"

#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "agent/jvm/classes.h"
#include "agent/jvm/compiled.h"

static JavaVM *java_vm;
static jvmtiEnv *tools;
static struct jvmtiInterface_1_ original;

/* The new methods can run before the call returns, so their records have the time at which it began. */
static void journal_versions(const jclass *first, size_t stride, jint count, uint64_t began)
{
	void *jni;
	if (!writer_is_active() || (*java_vm)->GetEnv(java_vm, &jni, JNI_VERSION_1_6) != JNI_OK)
		return;
	compiled_methods_redefined();
	classes_journal_redefined(tools, jni, first, stride, count, began);
}

static jvmtiError JNICALL redefine(jvmtiEnv *jvmti, jint count, const jvmtiClassDefinition *definitions)
{
	uint64_t began = clock_now();
	jvmtiError result = original.RedefineClasses(jvmti, count, definitions);
	if (result == JVMTI_ERROR_NONE && count)
		journal_versions(&definitions->klass, sizeof(*definitions), count, began);
	return result;
}

static jvmtiError JNICALL retransform(jvmtiEnv *jvmti, jint count, const jclass *classes)
{
	uint64_t began = clock_now();
	jvmtiError result = original.RetransformClasses(jvmti, count, classes);
	if (result == JVMTI_ERROR_NONE && count)
		journal_versions(classes, sizeof(jclass), count, began);
	return result;
}

void redefinition_follow(JavaVM *vm, jvmtiEnv *jvmti)
{
	struct jvmtiInterface_1_ *table = (struct jvmtiInterface_1_ *)*jvmti;
	if (tools || !own_memory_is_writable(&table->RedefineClasses) ||
	    !own_memory_is_writable(&table->RetransformClasses))
		return;
	java_vm = vm;
	tools = jvmti;
	original.RedefineClasses = table->RedefineClasses;
	original.RetransformClasses = table->RetransformClasses;
	__atomic_store_n(&table->RedefineClasses, redefine, __ATOMIC_RELEASE);
	__atomic_store_n(&table->RetransformClasses, retransform, __ATOMIC_RELEASE);
}
