#include "agent/ruby/functions.h"

#include <stdatomic.h>
#include <string.h>

#include "agent/ruby/stack_labels.h"
#include "common/base/hash.h"
#include "common/jit/records.h"

/* Two functions in one slot cost only repeated records. */
enum { JOURNALLED_SLOTS = 1 << 16, ID_BITS = 49 };

static _Atomic uint64_t journalled[JOURNALLED_SLOTS];
static _Atomic uint64_t generation; /* part of each cache's keys, so that a new one empties them all */

uint64_t function_note(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *text,
                       struct buffer *records)
{
	text->size = 0;
	cruby_put_frame_name(vm, frame, text);
	size_t name_size = text->size + 1;
	buffer_put_u8(text, 0);
	cruby_put_frame_path(vm, frame, text);
	const char *name = buffer_string(text);
	if (!*name)
		return 0;
	uint32_t first_line = cruby_first_line(vm, frame);
	uint64_t id = hash_bytes(name, text->size, first_line) >> (64 - ID_BITS) | 1;
	if (atomic_exchange(&journalled[id / 2 % JOURNALLED_SLOTS], id) != id)
		journal_put_method(records, clock_now(),
		                   &(struct method_entry){.id = id,
		                                          .name = name,
		                                          .signature = "",
		                                          .file = name + name_size,
		                                          .start_line = first_line});
	return id;
}

struct known_function function_find(struct function_cache *cache, const struct cruby *vm,
                                    const struct cruby_frame *frame, struct buffer *text,
                                    struct buffer *records)
{
	uint64_t key = cruby_function_key(vm, frame) + generation;
	struct known_function *slot = &cache->slots[key % FUNCTION_CACHE_SLOTS];
	if (slot->key != key || !slot->id) {
		uint64_t id = function_note(vm, frame, text, records);
		*slot = (struct known_function){key, id, !strcmp(buffer_string(text), LABEL_HOLDER)};
	}
	return *slot;
}

void functions_forget(void)
{
	generation++;
	for (size_t i = 0; i < JOURNALLED_SLOTS; i++)
		if (journalled[i])
			journalled[i] = 0;
}
