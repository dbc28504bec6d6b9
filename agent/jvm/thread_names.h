/* Journals the whole names of Java threads, of which the kernel keeps 15 bytes. Call on a Java thread.
 * Thread-safe. */
#pragma once

#include <jvmti.h>

/* Reports the threads that exist, and follows Thread.setName from now on. Call it after internals_confirm. */
void thread_names_start(jvmtiEnv *jvmti, JNIEnv *jni);
/* For ThreadStart. */
void thread_names_report_current(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
/* From JDK 21 on, the VM is not told when one thread renames another. This looks for such names if it has not
 * done so lately, and is otherwise quick. */
void thread_names_refresh(jvmtiEnv *jvmti, JNIEnv *jni);
