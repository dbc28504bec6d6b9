/* libjitagent.so: the JVMTI entry points and event handlers. Whatever fails, the JVM is told that all is
 * well, because it would exit otherwise. */
#include <jvmti.h>
#include <stdatomic.h>

#include "agent/core/log.h"
#include "agent/core/writer.h"
#include "agent/jvm/compiled.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/methods.h"
#include "agent/jvm/stubs.h"
#include "common/base/alloc.h"

static JavaVM *java_vm;

static JNIEnv *current_jni(void)
{
	void *jni;
	return (*java_vm)->GetEnv(java_vm, &jni, JNI_VERSION_1_6) == JNI_OK ? jni : NULL;
}

static bool enable(jvmtiEnv *jvmti, jvmtiEvent event)
{
	return (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, event, NULL) == JVMTI_ERROR_NONE;
}

static void JNICALL on_compiled_method_load(jvmtiEnv *jvmti, jmethodID id, jint size, const void *start,
                                            jint map_length, const jvmtiAddrLocationMap *map,
                                            const void *compile_info)
{
	if (writer_is_active() && size > 0)
		compiled_method_load(
			jvmti, current_jni(),
			&(struct compiled_method){id, start, size, map, map ? map_length : 0, compile_info});
}

static void JNICALL on_compiled_method_unload(jvmtiEnv *jvmti, jmethodID id, const void *start)
{
	compiled_method_unload(start);
}

static void JNICALL on_dynamic_code(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
	if (writer_is_active() && name && size > 0)
		stub_load(name, start, size);
}

static void JNICALL on_class_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	if (writer_is_active())
		methods_journal_class(jvmti, class);
}

/* With a `counter`, only the classes for which that field of java.lang.Class is not 0. */
static void journal_loaded_classes(jvmtiEnv *jvmti, JNIEnv *jni, jfieldID counter)
{
	jint count;
	jclass *classes;
	/* In a frame of their own, so that the references go at once and -Xcheck:jni has nothing to count. */
	if ((*jni)->PushLocalFrame(jni, 1) != JNI_OK) {
		(*jni)->ExceptionClear(jni);
		return;
	}
	if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes) == JVMTI_ERROR_NONE) {
		for (jint i = 0; i < count; i++)
			if (!counter || (*jni)->GetIntField(jni, classes[i], counter))
				methods_journal_class(jvmti, classes[i]);
		(*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
	}
	(*jni)->PopLocalFrame(jni, NULL);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	jclass sample = (*jni)->FindClass(jni, "java/lang/String");
	(*jni)->ExceptionClear(jni);
	internals_confirm(jvmti, sample);
	enable(jvmti, JVMTI_EVENT_CLASS_PREPARE);
	journal_loaded_classes(jvmti, jni, NULL);
	/* No event is sent for a method that was compiled before this moment. */
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

/* A redefined class has new methods, and no event says so. */
static void journal_redefined_classes(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jclass class = (*jni)->FindClass(jni, "java/lang/Class");
	jfieldID counter = class ? (*jni)->GetFieldID(jni, class, "classRedefinedCount", "I") : NULL;
	(*jni)->ExceptionClear(jni);
	if (counter)
		journal_loaded_classes(jvmti, jni, counter);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	if (!writer_is_active())
		return;
	journal_redefined_classes(jvmti, jni);
	/* Load events wait in a queue, and those still there would be lost. */
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	writer_stop();
}

static bool subscribe(jvmtiEnv *jvmti)
{
	static const jvmtiEvent events[] = {
		JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
		JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_COMPILED_METHOD_UNLOAD};
	static const jvmtiCapabilities capabilities = {
		.can_generate_compiled_method_load_events = 1,
		.can_get_source_file_name = 1,
		.can_get_line_numbers = 1,
	};
	static const jvmtiEventCallbacks callbacks = {
		.VMInit = on_vm_init,
		.VMDeath = on_vm_death,
		.ClassPrepare = on_class_prepare,
		.CompiledMethodLoad = on_compiled_method_load,
		.CompiledMethodUnload = on_compiled_method_unload,
		.DynamicCodeGenerated = on_dynamic_code,
	};
	bool done = (*jvmti)->AddCapabilities(jvmti, &capabilities) == JVMTI_ERROR_NONE &&
	            (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)) == JVMTI_ERROR_NONE;
	for (size_t i = 0; done && i < ARRAY_SIZE(events); i++)
		done = enable(jvmti, events[i]);
	return done;
}

/* NULL if the agent has nothing to do: it was loaded twice, or cannot work. */
static jvmtiEnv *start(JavaVM *vm, const char *option_text)
{
	static atomic_flag loaded = ATOMIC_FLAG_INIT;
	struct agent_options options;
	void *jvmti;
	if (atomic_flag_test_and_set(&loaded))
		return NULL;
	java_vm = vm;
	agent_options_read(&options, option_text);
	if ((*vm)->GetEnv(vm, &jvmti, JVMTI_VERSION_1_0) != JNI_OK) {
		agent_log("this JVM has no JVMTI, so no code is recorded");
		return NULL;
	}
	if (!writer_start(&options, JOURNAL_RUNTIME_JVM))
		return NULL;
	internals_start(jvmti, !options.public_api_only);
	if (subscribe(jvmti))
		return jvmti;
	agent_log("this JVM does not report compiled methods, so no code is recorded");
	writer_stop();
	return NULL;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	start(vm, options);
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	jvmtiEnv *jvmti = start(vm, options);
	JNIEnv *jni = jvmti ? current_jni() : NULL;
	if (jni) {
		(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
		on_vm_init(jvmti, jni, NULL);
	}
	return JNI_OK;
}
