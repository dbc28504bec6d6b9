#include "agent/ruby/shared_frames.h"

#include <stdatomic.h>

#include "agent/core/writer.h"
#include "common/base/hash.h"

/* Two frames in one slot cost only repeated records. */
enum { JOURNALLED_SLOTS = 1 << 17 };

static _Atomic uint64_t journalled[JOURNALLED_SLOTS];

static uint64_t frame_id(const struct walked_frame *frame, uint64_t caller)
{
	return hash_bytes(frame, sizeof(*frame), caller) ?: 1;
}

static bool is_journalled(uint64_t id)
{
	return atomic_load_explicit(&journalled[id % JOURNALLED_SLOTS], memory_order_relaxed) == id;
}

static void put_frame(struct buffer *records, const struct walked_frame *frame, uint64_t id)
{
	atomic_store_explicit(&journalled[id % JOURNALLED_SLOTS], id, memory_order_relaxed);
	buffer_put_u64(records, id);
	buffer_put_u8(records, frame->flags);
	buffer_put_uleb(records, frame->function);
	buffer_put_uleb(records, frame->line);
}

/* One record holds a run of new frames, each of which the one before it has called. */
uint64_t shared_frames_note(const struct walked_frame *frames, size_t count, struct buffer *records)
{
	uint64_t caller = 0;
	size_t run_start = 0;
	bool is_in_run = false;
	while (count--) {
		uint64_t id = frame_id(&frames[count], caller);
		bool is_new = !is_journalled(id);
		if (is_new && !is_in_run) {
			run_start = record_begin(records, JOURNAL_STACK_FRAMES, clock_now());
			buffer_put_u64(records, caller);
		}
		if (is_new) {
			put_frame(records, &frames[count], id);
			record_end(records, run_start);
		}
		if (records->size > records->capacity / 2)
			writer_journal_from_handler(records);
		is_in_run = is_new && records->size;
		caller = id;
	}
	return caller;
}

void shared_frames_forget(void)
{
	for (size_t i = 0; i < JOURNALLED_SLOTS; i++)
		if (journalled[i])
			journalled[i] = 0;
}
