#include "common/jit/shared_frames.h"

#include <stdatomic.h>

#include "common/base/hash.h"
#include "common/jit/records.h"

static uint64_t frame_id(const struct walked_frame *frame, uint64_t caller)
{
	return hash_bytes(frame, offsetof(struct walked_frame, entry_address), caller) ?: 1;
}

static void put_frame(struct buffer *records, const struct walked_frame *frame, uint64_t id)
{
	buffer_put_u64(records, id);
	buffer_put_u8(records, frame->flags);
	buffer_put_uleb(records, frame->function);
	buffer_put_uleb(records, frame->line);
}

/* One record holds a run of new frames, each of which the one before it has called. Returns the id of the
 * innermost frame, or 0 if there are none. */
static uint64_t put_new_frames(struct shared_frames *shared, const struct walked_stack *stack,
                               struct buffer *records, void (*write_out)(struct buffer *records))
{
	uint64_t caller = 0;
	size_t run_start = 0;
	bool is_in_run = false;
	/* Each frame has two turns, of which the first is for its entry. */
	for (size_t turn = 2 * stack->count; turn--;) {
		const struct walked_frame *own = &stack->frames[turn / 2];
		struct walked_frame frame =
			turn % 2 ? (struct walked_frame){own->entry_address, 0, JOURNAL_FRAME_IS_ENTRY}
				 : (struct walked_frame){own->function, own->line, own->flags};
		if (turn % 2 && !own->entry_address)
			continue;
		uint64_t id = frame_id(&frame, caller);
		_Atomic uint64_t *slot = &shared->journalled[id % SHARED_FRAME_SLOTS];
		bool is_new = atomic_load_explicit(slot, memory_order_relaxed) != id;
		if (is_new && !is_in_run) {
			run_start = record_begin(records, JOURNAL_STACK_FRAMES, clock_now());
			buffer_put_u64(records, caller);
		}
		if (is_new) {
			atomic_store_explicit(slot, id, memory_order_relaxed);
			put_frame(records, &frame, id);
			record_end(records, run_start);
		}
		if (write_out && records->size > records->capacity / 2)
			write_out(records);
		is_in_run = is_new && records->size;
		caller = id;
	}
	return caller;
}

void shared_frames_put_stack(struct shared_frames *shared, const struct walked_stack *stack,
                             struct buffer *records, void (*write_out)(struct buffer *records))
{
	uint64_t leaf = put_new_frames(shared, stack, records, write_out);
	size_t start = record_begin(records, JOURNAL_SHARED_STACK, stack->time);
	buffer_put_uleb(records, stack->tid);
	buffer_put_u8(records, stack->flags);
	buffer_put_u32(records, (uint32_t)stack->sp);
	buffer_put_u16(records, (uint16_t)stack->pc);
	buffer_put_u64(records, leaf);
	record_end(records, start);
}

void shared_frames_forget(struct shared_frames *shared)
{
	for (size_t i = 0; i < SHARED_FRAME_SLOTS; i++)
		if (shared->journalled[i])
			shared->journalled[i] = 0;
}
