/* What JVMTI does not tell, read from HotSpot's own structures: frame sizes, and how the interpreter's
 * frames name their methods. Nothing is read unguarded until it has been checked against JVMTI's answers,
 * and on a JVM that fails the check these functions report nothing. Thread-safe after internals_start. */
#pragma once

#include <jvmti.h>

#include "agent/core/records.h"

void internals_start(jvmtiEnv *jvmti, bool wanted);
/* Call once the VM is up. Checks the layout of methods on `sample`'s, and journals the interpreter's. */
void internals_confirm(jvmtiEnv *jvmti, jclass sample);

/* Fills in the frame facts of `load`, whose role must be set. Returns the compile id, or 0. */
uint32_t internals_describe_code(struct code_load *load);
/* The Method* behind an id, or 0. It changes when the class is redefined. */
uint64_t internals_method_handle(jmethodID id);
/* Fills in the handle and the bytecode's place. */
void internals_describe_method(jmethodID id, struct method_entry *entry);
