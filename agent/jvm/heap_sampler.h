/* Samples allocations through JVMTI's SampledObjectAlloc, on JDK 11 and later. Call on a Java thread.
 * Thread-safe. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>

enum { LEAST_ALLOCATION_INTERVAL = 32 << 10, MOST_ALLOCATION_INTERVAL = 1 << 30 };

/* Tells the recorder's user if it cannot. */
void heap_sampler_start(jvmtiEnv *jvmti, JNIEnv *jni, bool tracks_objects);
/* Gives the capability back, which only one agent can hold. Does nothing unless it was started. */
void heap_sampler_stop(jvmtiEnv *jvmti, JNIEnv *jni);
/* For ThreadStart. */
void heap_sampler_note_new_thread(JNIEnv *jni);
void JNICALL heap_sampler_on_allocation(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                        jclass class, jlong size);
