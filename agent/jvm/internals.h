/* What JVMTI does not tell, read from HotSpot's own structures: frame sizes, the methods of classes, and how
 * the interpreter's frames name them. Nothing is read unguarded until it has been checked against JVMTI's
 * answers, and on a JVM that fails the check these functions report nothing. Thread-safe after
 * internals_start. */
#pragma once

#include <jvmti.h>

#include "common/jit/records.h"
#include "common/vm/hotspot/hotspot_code.h"

/* Also turns on DebugNonSafepoints for good, unless the user has set it. JVMTI does that only while an agent
 * takes its events, so code that was compiled during a pause would have coarse positions. */
void internals_start(jvmtiEnv *jvmti, bool wanted, bool is_attached);
/* One of libjvm's exported functions, or NULL. It needs no knowledge of the layout. */
void *internals_export(const char *name);
/* Call once the VM is up. Checks the layout of methods on `sample`'s, and journals the interpreter's. */
bool internals_confirm(jvmtiEnv *jvmti, JNIEnv *jni, jclass sample);

/* Fills in the frame facts of `load`, whose role must be set. The result is zeroed if it is no nmethod. */
struct hotspot_nmethod internals_describe_code(struct code_load *load);
/* Whether all code has positions between its safepoints too, whenever it was compiled. */
bool internals_all_code_is_fine(void);
/* The Method* behind an id, or 0. It changes when the class is redefined. */
uint64_t internals_method_handle(jmethodID id);
/* The word that binds a native method to `function`, or NULL if it has another. It can be written, but a
 * compiled wrapper has a copy. */
void **internals_native_binding(jmethodID id, void *function);
bool internals_is_compiled(jmethodID id);
struct hotspot_bytecode internals_bytecode(uint64_t handle);
/* The InstanceKlass* of a prepared class, or 0; and the VM in which to read it. */
uint64_t internals_class_address(jvmtiEnv *jvmti, JNIEnv *jni, jclass class);
struct hotspot internals_vm(const struct memory *memory);

/* Each is 0 if it is not known. */
int32_t internals_kernel_id(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
/* All that the calling thread has allocated in the Java heap. */
uint64_t internals_allocated_bytes(JNIEnv *jni);
uint32_t internals_full_collections(void);
/* True if young and full collections are known to stop the program throughout. */
bool internals_collects_in_pauses(void);
