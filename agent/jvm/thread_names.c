#include "agent/jvm/thread_names.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/writer.h"
#include "agent/jvm/fields.h"
#include "agent/jvm/internals.h"
#include "agent/jvm/threads.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"

enum { REPORTED_SLOTS = 1 << 12 };
/* Looking at all threads takes a thousandth of the time at most. */
enum { LEAST_REFRESH_INTERVAL = 50 * MILLISECOND, REFRESH_TIME_DIVISOR = 1000 };

static struct java_field thread_name = {"name", "Ljava/lang/String;"};
static jvmtiEnv *tools;
static void(JNICALL *original_set_native_name)(JNIEnv *jni, jthread thread, jstring name);
/* By thread id, a fingerprint of the latest name. Two threads in one slot cost only a repeat. */
static _Atomic uint64_t reported[REPORTED_SLOTS];
static _Atomic uint64_t next_refresh = UINT64_MAX;

static void report(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, bool is_current)
{
	CLEANUP(buffer_free) struct buffer name = {0};
	field_put_text(jvmti, jni, thread, &thread_name, &name);
	uint64_t id = field_long(jvmti, jni, thread, &java_thread_id),
		 fingerprint = hash_bytes(name.data, name.size, id);
	if (!name.size || atomic_exchange(&reported[id % REPORTED_SLOTS], fingerprint) == fingerprint)
		return;
	int32_t tid = is_current ? (int32_t)syscall(SYS_gettid) : internals_kernel_id(jvmti, jni, thread);
	if (tid > 0)
		writer_thread_name(tid, buffer_string(&name));
}

void thread_names_report_current(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	report(jvmti, jni, thread, true);
}

static void JNICALL set_native_name(JNIEnv *jni, jthread thread, jstring name)
{
	jthread current;
	original_set_native_name(jni, thread, name);
	if (writer_is_active() && !(*jni)->ExceptionCheck(jni) &&
	    (*tools)->GetCurrentThread(tools, &current) == JVMTI_ERROR_NONE)
		report(tools, jni, thread, (*jni)->IsSameObject(jni, thread, current));
}

/* Thread.setName ends in this native method. */
static const JNINativeMethod hook = {"setNativeName", "(Ljava/lang/String;)V", set_native_name};
static jmethodID hooked_method;

static bool is_platform_loader(jvmtiEnv *jvmti, JNIEnv *jni, jobject loader)
{
	jclass class = (*jni)->GetObjectClass(jni, loader);
	char *signature = NULL;
	(*jvmti)->GetClassSignature(jvmti, class, &signature, NULL);
	bool is_platform = !signature || strstr(signature, "$PlatformClassLoader;");
	(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
	(*jni)->DeleteLocalRef(jni, class);
	return is_platform;
}

/* From JDK 15 on, RegisterNatives prints a warning if it is given one of the JDK's classes. It also finds the
 * method through a subclass of the application's. Returns true if this thread's class is none. */
static bool try_rebinding(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	jclass class = (*jni)->GetObjectClass(jni, thread);
	jobject loader = NULL;
	(*jvmti)->GetClassLoader(jvmti, class, &loader);
	bool is_bound = loader && !is_platform_loader(jvmti, jni, loader) &&
	                (*jni)->GetMethodID(jni, class, hook.name, hook.signature) == hooked_method &&
	                (*jni)->RegisterNatives(jni, class, &hook, 1) == JNI_OK;
	(*jni)->ExceptionClear(jni);
	(*jni)->DeleteLocalRef(jni, loader);
	(*jni)->DeleteLocalRef(jni, class);
	return !is_bound;
}

/* A program that renames its threads for each request has a compiled wrapper for the method, which only
 * RegisterNatives replaces. */
static void follow_renames(jvmtiEnv *jvmti, JNIEnv *jni)
{
	jthread current;
	jclass class = (*jvmti)->GetCurrentThread(jvmti, &current) == JVMTI_ERROR_NONE && current
	                       ? (*jni)->GetObjectClass(jni, current)
	                       : NULL;
	hooked_method = class ? (*jni)->GetMethodID(jni, class, hook.name, hook.signature) : NULL;
	(*jni)->ExceptionClear(jni);
	void *original = internals_export("JVM_SetNativeThreadName");
	void **binding = original ? internals_native_binding(hooked_method, original) : NULL;
	if (!binding)
		return;
	tools = jvmti;
	original_set_native_name = original;
	if (internals_is_compiled(hooked_method))
		threads_each(jvmti, jni, try_rebinding);
	__atomic_store_n(binding, set_native_name, __ATOMIC_RELEASE);
}

static bool report_other(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	report(jvmti, jni, thread, false);
	return true;
}

void thread_names_start(jvmtiEnv *jvmti, JNIEnv *jni)
{
	for (size_t i = 0; i < REPORTED_SLOTS; i++)
		reported[i] = 0;
	follow_renames(jvmti, jni);
	threads_each(jvmti, jni, report_other);
	next_refresh = clock_now() + LEAST_REFRESH_INTERVAL;
}

void thread_names_refresh(jvmtiEnv *jvmti, JNIEnv *jni)
{
	uint64_t due = next_refresh, start = clock_now();
	if (!jni || start < due || !atomic_compare_exchange_strong(&next_refresh, &due, UINT64_MAX))
		return;
	/* Its own CPU time, or a pause for a collection would put the next one off for minutes. */
	uint64_t used = clock_read(CLOCK_THREAD_CPUTIME_ID);
	threads_each(jvmti, jni, report_other);
	used = clock_read(CLOCK_THREAD_CPUTIME_ID) - used;
	next_refresh = start + MAX(used * REFRESH_TIME_DIVISOR, LEAST_REFRESH_INTERVAL);
}
