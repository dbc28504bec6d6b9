/* Lists the platform threads. Call on a Java thread. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

/* Returns false to stop. */
typedef bool thread_visitor(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);

void threads_each(jvmtiEnv *jvmti, JNIEnv *jni, thread_visitor *visit);
