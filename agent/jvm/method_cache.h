/* The methods that recent compilations mention. A method is journalled as it enters the cache, so every
 * inline scope finds its method in the journal. Not thread-safe. A zeroed cache is empty. */
#pragma once

#include "agent/jvm/methods.h"

enum { METHOD_CACHE_SLOTS = 1 << 15 };

struct method_cache {
	struct method_entry *slots[METHOD_CACHE_SLOTS];
	size_t count;
	struct buffer new_records; /* for the owner to pass to the journal */
};

/* NULL if JVMTI does not know the method, or the cache is full. Valid until the cache is next trimmed. */
const struct method_entry *method_cache_get(struct method_cache *cache, jvmtiEnv *jvmti, JNIEnv *jni,
                                            jmethodID id);
/* Empties a cache that has grown large, which keeps memory flat while classes come and go. */
void method_cache_trim(struct method_cache *cache);
void method_cache_clear(struct method_cache *cache);
