#include "agent/core/side_stacks/function_ids.h"

#include <stdatomic.h>
#include <string.h>

#include "common/base/hash.h"
#include "common/jit/records.h"

/* Two functions in one slot cost only repeated records. */
enum { JOURNALLED_SLOTS = 1 << 16, ID_BITS = 49 };

static _Atomic uint64_t journalled[JOURNALLED_SLOTS];
static _Atomic uint64_t generation; /* part of each cache's keys, so that a new one empties them all */

uint64_t function_id_note(struct buffer *text, uint32_t first_line, struct buffer *records)
{
	const char *name = buffer_string(text);
	if (!*name)
		return 0;
	uint64_t id = hash_bytes(name, text->size, first_line) >> (64 - ID_BITS) | 1;
	if (atomic_exchange(&journalled[id / 2 % JOURNALLED_SLOTS], id) != id)
		journal_put_method(records, clock_now(),
		                   &(struct method_entry){.id = id,
		                                          .name = name,
		                                          .signature = "",
		                                          .file = name + strlen(name) + 1,
		                                          .start_line = first_line});
	return id;
}

struct known_function *function_cache_find(struct function_cache *cache, uint64_t key)
{
	key += generation;
	struct known_function *slot = &cache->slots[key % FUNCTION_CACHE_SLOTS];
	if (slot->key != key)
		*slot = (struct known_function){key};
	return slot;
}

void function_ids_forget(void)
{
	for (size_t i = 0; i < JOURNALLED_SLOTS; i++)
		if (journalled[i])
			journalled[i] = 0;
	generation++;
}
