/* Java methods as the journal describes them: name, parameters, source file and line table. */
#pragma once

#include <jvmti.h>

#include "common/jit/records.h"
#include "common/vm/hotspot/hotspot_structs.h"

/* Journals every method of one version of a prepared class, which is at `address` in the VM's memory. JVMTI
 * would make a jmethodID for each, in quadratic time on JDK 8 (JDK-8062116). Thread-safe. */
void methods_journal_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const struct hotspot *vm,
                           uint64_t address, uint64_t time);
/* Describes one method in a single allocation, which the caller frees. NULL on any failure. */
struct method_entry *method_describe(jvmtiEnv *jvmti, JNIEnv *jni, jmethodID id);
/* The row of a bytecode index; a negative index is the method's entry. The method must have rows. */
const struct line_row *method_row(const struct method_entry *method, int32_t index);
