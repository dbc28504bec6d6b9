/* Java methods as JVMTI describes them: name, parameters, source file and line table. */
#pragma once

#include <jvmti.h>

#include "agent/core/records.h"

/* Journals every method of a prepared class, so that interpreted frames can be named. Thread-safe. */
void methods_journal_class(jvmtiEnv *jvmti, jclass class);
/* Describes one method in a single allocation, which the caller frees. NULL on any failure. */
struct method_entry *method_describe(jvmtiEnv *jvmti, JNIEnv *jni, jmethodID id);
/* The line of a bytecode index; a negative index is the method's entry. 0 if there is no table. */
uint32_t method_line(const struct method_entry *method, int32_t index);
