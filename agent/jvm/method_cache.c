#include "agent/jvm/method_cache.h"

#include <stdlib.h>

#include "agent/jvm/internals.h"
#include "common/base/hash.h"

/* A redefined class keeps its ids, but has new lines and new Method*s, so the key is both. */
static struct method_entry **find_slot(struct method_cache *cache, jmethodID id)
{
	uint64_t handle = internals_method_handle(id);
	size_t at = hash_word((uintptr_t)id) % METHOD_CACHE_SLOTS;
	while (cache->slots[at] &&
	       (cache->slots[at]->id != (uintptr_t)id || cache->slots[at]->handle != handle))
		at = (at + 1) % METHOD_CACHE_SLOTS;
	return &cache->slots[at];
}

const struct method_entry *method_cache_get(struct method_cache *cache, jvmtiEnv *jvmti, JNIEnv *jni,
                                            jmethodID id)
{
	struct method_entry **slot = find_slot(cache, id);
	if (*slot || cache->count + 1 == METHOD_CACHE_SLOTS)
		return *slot;
	*slot = method_describe(jvmti, jni, id);
	if (*slot) {
		cache->count++;
		journal_put_method(&cache->new_records, clock_now(), *slot);
	}
	return *slot;
}

void method_cache_trim(struct method_cache *cache)
{
	if (cache->count > METHOD_CACHE_SLOTS / 2)
		method_cache_clear(cache);
}

void method_cache_clear(struct method_cache *cache)
{
	for (size_t i = 0; cache->count && i < METHOD_CACHE_SLOTS; i++) {
		cache->count -= cache->slots[i] != NULL;
		free(cache->slots[i]);
		cache->slots[i] = NULL;
	}
}
