/* libjitagent.so: the JVMTI entry points and event handlers. Whatever fails, the JVM is told that all is
 * well, because it would exit otherwise. */
#include <jvmti.h>
#include <pthread.h>
#include <stdatomic.h>

#include "agent/core/control.h"
#include "agent/core/log.h"
#include "agent/core/writer.h"
#include "agent/jvm/classes.h"
#include "agent/jvm/compiled.h"
#include "agent/jvm/event_queue.h"
#include "agent/jvm/heap_sampler.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/origins.h"
#include "agent/jvm/redefinition.h"
#include "agent/jvm/stubs.h"
#include "agent/jvm/thread_names.h"
#include "agent/jvm/threads.h"
#include "agent/jvm/transitions.h"
#include "agent/jvm/virtual_threads.h"

static JavaVM *java_vm;
static jvmtiEnv *tools;
static atomic_bool vm_is_up;
static _Atomic pthread_t replaying; /* the thread that has asked for the events of all compiled methods */
static atomic_bool is_catching_up;  /* with what was compiled before a late start */

/* A request for allocations waits here until the VM is up. */
static atomic_bool allocations_are_pending, objects_are_tracked;

static JNIEnv *current_jni(void)
{
	void *jni;
	return (*java_vm)->GetEnv(java_vm, &jni, JNI_VERSION_1_6) == JNI_OK ? jni : NULL;
}

static bool set_event(jvmtiEventMode mode, jvmtiEvent event)
{
	return (*tools)->SetEventNotificationMode(tools, mode, event, NULL) == JVMTI_ERROR_NONE;
}

static bool set_thread_events(jvmtiEventMode mode)
{
	return set_event(mode, JVMTI_EVENT_THREAD_END) && set_event(mode, JVMTI_EVENT_THREAD_START);
}

static bool set_code_events(jvmtiEventMode mode)
{
	return set_event(mode, JVMTI_EVENT_DYNAMIC_CODE_GENERATED) &&
	       set_event(mode, JVMTI_EVENT_COMPILED_METHOD_LOAD) &&
	       set_event(mode, JVMTI_EVENT_COMPILED_METHOD_UNLOAD);
}

static void JNICALL on_compiled_method_load(jvmtiEnv *jvmti, jmethodID id, jint size, const void *start,
                                            jint map_length, const jvmtiAddrLocationMap *map,
                                            const void *compile_info)
{
	if (!writer_is_active() || size <= 0)
		return;
	JNIEnv *jni = current_jni();
	compiled_method_load(jvmti, jni,
	                     &(struct compiled_method){id, start, size, map, map ? map_length : 0,
	                                               compile_info,
	                                               is_catching_up && replaying == pthread_self()});
	thread_names_refresh(jvmti, jni);
	if (replaying != pthread_self())
		event_queue_note_delivery();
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
		classes_journal_prepared(jvmti, jni, class);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	if (!writer_is_active())
		return;
	thread_names_report_current(jvmti, jni, thread);
	virtual_threads_note_thread(jvmti, jni, thread);
	heap_sampler_note_new_thread(jni);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	virtual_threads_note_thread_end();
}

static void replay_compiled_methods(void)
{
	replaying = pthread_self();
	(*tools)->GenerateEvents(tools, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	replaying = 0;
}

/* FindClass would run the application's class loader. */
static jclass string_class(JNIEnv *jni)
{
	jstring string = (*jni)->NewStringUTF(jni, "");
	(*jni)->ExceptionClear(jni);
	return string ? (*jni)->GetObjectClass(jni, string) : NULL;
}

static void report_what_exists(JNIEnv *jni)
{
	bool is_confirmed = internals_confirm(tools, jni, string_class(jni));
	if (is_confirmed)
		virtual_threads_prepare();
	set_thread_events(JVMTI_ENABLE);
	thread_names_start(tools, jni);
	if (is_confirmed) {
		set_event(JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE);
		redefinition_follow(java_vm, tools);
		classes_journal_loaded(tools, jni, vm_is_up);
		threads_each(tools, jni, virtual_threads_note_thread);
	}
	/* No event is sent for a method that was compiled before this moment. */
	replay_compiled_methods();
}

/* Load events wait in a queue, and those still there would be lost. A replay of all is slow. */
static void report_pending_methods(JNIEnv *jni)
{
	if (writer_is_active() && !event_queue_drain(jni))
		replay_compiled_methods();
}

static bool start_pending_allocations(JNIEnv *jni)
{
	if (atomic_exchange(&allocations_are_pending, false))
		heap_sampler_start(tools, jni, objects_are_tracked);
	return true;
}

static bool stop_allocations_in_running_vm(JNIEnv *jni)
{
	heap_sampler_stop(tools, jni);
	return true;
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	if (writer_is_active())
		report_what_exists(jni);
	vm_is_up = true;
	start_pending_allocations(jni);
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	vm_is_up = false;
	heap_sampler_stop(jvmti, jni);
	report_pending_methods(jni);
	writer_finish();
}

/* The control thread is a Java thread only while it has work, so the program never sees it otherwise. */
static bool as_java_thread(bool (*work)(JNIEnv *jni))
{
	JavaVMAttachArgs arguments = {JNI_VERSION_1_6, "jitagent"};
	void *jni = vm_is_up ? current_jni() : NULL;
	if (jni)
		return work(jni);
	if (!vm_is_up || (*java_vm)->AttachCurrentThreadAsDaemon(java_vm, &jni, &arguments) != JNI_OK)
		return false;
	bool done = work(jni);
	(*java_vm)->DetachCurrentThread(java_vm);
	return done;
}

static bool start_in_running_vm(JNIEnv *jni)
{
	compiled_methods_forget();
	origins_forget();
	if (!set_code_events(JVMTI_ENABLE))
		return false;
	(*tools)->GenerateEvents(tools, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	is_catching_up = true;
	report_what_exists(jni);
	is_catching_up = false;
	return true;
}

static bool stop_in_running_vm(JNIEnv *jni)
{
	report_pending_methods(jni);
	bool stopped = set_code_events(JVMTI_DISABLE) &&
	               set_event(JVMTI_DISABLE, JVMTI_EVENT_CLASS_PREPARE) &&
	               set_thread_events(JVMTI_DISABLE);
	compiled_methods_forget();
	return stopped;
}

static bool start(void)
{
	jvmtiPhase phase = JVMTI_PHASE_DEAD;
	(*tools)->GetPhase(tools, &phase);
	return phase == JVMTI_PHASE_ONLOAD ? set_code_events(JVMTI_ENABLE)
	                                   : as_java_thread(start_in_running_vm);
}

static void stop(void)
{
	as_java_thread(stop_in_running_vm);
}

static const char *start_allocations(bool tracks_objects)
{
	objects_are_tracked = tracks_objects;
	allocations_are_pending = true;
	as_java_thread(start_pending_allocations);
	return NULL;
}

static void stop_allocations(void)
{
	allocations_are_pending = false;
	as_java_thread(stop_allocations_in_running_vm);
}

static bool subscribe(void)
{
	static const jvmtiCapabilities capabilities = {
		.can_generate_compiled_method_load_events = 1,
		.can_get_source_file_name = 1,
		.can_get_line_numbers = 1,
	};
	static const jvmtiCapabilities at_startup_only = {.can_get_source_debug_extension = 1};
	static const jvmtiEventCallbacks callbacks = {
		.VMInit = on_vm_init,
		.VMDeath = on_vm_death,
		.ThreadStart = on_thread_start,
		.ThreadEnd = on_thread_end,
		.ClassPrepare = on_class_prepare,
		.CompiledMethodLoad = on_compiled_method_load,
		.CompiledMethodUnload = on_compiled_method_unload,
		.DynamicCodeGenerated = on_dynamic_code,
		.SampledObjectAlloc = heap_sampler_on_allocation,
	};
	(*tools)->AddCapabilities(tools, &at_startup_only);
	return (*tools)->AddCapabilities(tools, &capabilities) == JVMTI_ERROR_NONE &&
	       (*tools)->SetEventCallbacks(tools, &callbacks, sizeof(callbacks)) == JVMTI_ERROR_NONE &&
	       set_event(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT) && set_event(JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH);
}

static jint load(JavaVM *vm, const char *option_text, bool is_attached)
{
	static const struct allocation_source allocations = {LEAST_ALLOCATION_INTERVAL,
	                                                     MOST_ALLOCATION_INTERVAL, start_allocations,
	                                                     .stop = stop_allocations};
	static const struct agent_runtime runtime = {JOURNAL_RUNTIME_JVM,
	                                             start,
	                                             stop,
	                                             .allocations = &allocations,
	                                             .on_chosen_sample = virtual_threads_on_sample,
	                                             .forget_names = compiled_methods_forget_names};
	static atomic_flag loaded = ATOMIC_FLAG_INIT;
	struct agent_options options;
	if (atomic_flag_test_and_set(&loaded))
		return JNI_OK;
	jint found = (is_attached ? (*vm)->GetEnv : transitions_get_quiet_jvmti)(vm, (void **)&tools,
	                                                                         JVMTI_VERSION_1_0);
	/* HotSpot takes attach requests a moment before it has JVMTI. The recorder then asks again. */
	if (is_attached && found == JNI_EDETACHED) {
		atomic_flag_clear(&loaded);
		return found;
	}
	java_vm = vm;
	vm_is_up = is_attached;
	agent_options_read(&options, option_text);
	if (found != JNI_OK) {
		agent_log("this JVM has no JVMTI, so no code is recorded");
	} else if (!subscribe()) {
		agent_log("this JVM does not report compiled methods, so no code is recorded");
	} else {
		internals_start(tools, !options.public_api_only, is_attached);
		origins_start();
		control_begin(&runtime, &options);
	}
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	return load(vm, options, false);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	return load(vm, options, true);
}
