#include "agent/ruby/functions.h"

#include <stdatomic.h>

#include "agent/core/records.h"
#include "common/base/hash.h"

/* Two functions in one slot cost only repeated records. */
enum { JOURNALLED_SLOTS = 1 << 16, ID_BITS = 49 };

static _Atomic uint64_t journalled[JOURNALLED_SLOTS];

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

void functions_forget(void)
{
	for (size_t i = 0; i < JOURNALLED_SLOTS; i++)
		if (journalled[i])
			journalled[i] = 0;
}
