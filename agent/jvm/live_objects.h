/* Follows sampled objects through weak references, and tells the agent's core which have outlived
 * collections. Call on a Java thread. Thread-safe, and no thread waits for another. */
#pragma once

#include <jni.h>
#include <stdint.h>

/* Judges the objects if there has been a collection since the last call, and is otherwise quick. Call it
 * before adding one. */
void live_objects_check(JNIEnv *jni);
void live_objects_add(JNIEnv *jni, jobject object, uint64_t size, uint64_t id);
/* Judges them a last time, and lets go of all. */
void live_objects_finish(JNIEnv *jni);
