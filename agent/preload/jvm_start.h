/* Creates a JVM with the agent in it, by the earliest route that this JVM's options allow. The types are
 * those of jni.h, which the preloaded library is built without. */
#pragma once

#include <stdint.h>

struct jvm_option {
	const char *text;
	void *extra;
};

struct jvm_arguments {
	int32_t version, count;
	struct jvm_option *options;
	uint8_t ignores_unrecognized;
};

/* JNI_CreateJavaVM, which returns 0 for success. */
typedef int32_t jvm_creator(void **vm, void **jni, struct jvm_arguments *arguments);

int32_t jvm_start_with_agent(jvm_creator *create, void **vm, void **jni, struct jvm_arguments *arguments);
