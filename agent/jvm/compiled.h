/* Records compiled methods, each with its line table and inline tree. Thread-safe. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stddef.h>

/* The arguments of JVMTI's CompiledMethodLoad. */
struct compiled_method {
	jmethodID id;
	const void *start;
	size_t size;
	const jvmtiAddrLocationMap *map;
	size_t map_length;
	const void *compile_info;
	bool is_old; /* compiled before we listened */
};

/* A method that has been recorded already, as a replay repeats it, is left out. */
void compiled_method_load(jvmtiEnv *jvmti, JNIEnv *jni, const struct compiled_method *method);
void compiled_method_unload(const void *start);
/* A redefined method keeps its id, and may get the Method* of an earlier version. */
void compiled_methods_redefined(void);
/* Does not wait for a load that is being written. */
void compiled_methods_forget_names(void);
/* For fresh files, which know nothing of what was recorded before. */
void compiled_methods_forget(void);
