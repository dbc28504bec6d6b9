/* Journals the methods of classes, so that interpreted frames can be named. Call on a Java thread.
 * Thread-safe. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For ClassPrepare. */
void classes_journal_prepared(jvmtiEnv *jvmti, JNIEnv *jni, jclass class);
/* Those that are prepared already, with the earlier versions of each that may still be running. */
void classes_journal_loaded(jvmtiEnv *jvmti, JNIEnv *jni, bool program_has_begun);
/* The current versions of `count` classes, whose references lie `stride` bytes apart, as of `time`. */
void classes_journal_redefined(jvmtiEnv *jvmti, JNIEnv *jni, const jclass *first, size_t stride, size_t count,
                               uint64_t time);
