/* Where classes were loaded from, and which one is the main class. Each jar or directory is journalled once,
 * under a number that its classes' methods then give. Thread-safe after origins_start. */
#pragma once

#include <jvmti.h>
#include <stdint.h>

/* Call it after internals_start. */
void origins_start(void);
/* The number of a prepared class's origin, or 0 if it has none. Call it on a Java thread, and for every
 * class: that is how the main class is found. */
uint32_t origins_note_class(jvmtiEnv *jvmti, JNIEnv *jni, jclass class, const char *signature);
/* For fresh files, which know nothing of what was recorded before. */
void origins_forget(void);
