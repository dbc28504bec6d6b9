#include "common/jit/stack_bases.h"

#include <stdatomic.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/jit/records.h"

enum { BASE_SIZE = 2048, LARGEST_THREAD_STORAGE = 1 << 20 };

void stack_bases_put(struct stack_bases *bases, const struct memory *memory, struct thread_stacks thread,
                     struct buffer *records)
{
	/* A thread's local storage and its descriptor lie right above its stack. */
	uint64_t start = thread.side_stack_end, room = thread.thread_pointer - start,
		 size = MIN(room, BASE_SIZE);
	if (start < thread.sp || room > LARGEST_THREAD_STORAGE ||
	    atomic_exchange(&bases->journalled[hash_word(start) % STACK_BASE_SLOTS], start) == start)
		return;
	size_t record_start = record_begin(records, JOURNAL_STACK_BASE, clock_now());
	buffer_put_u64(records, start);
	buffer_put_u32(records, size);
	if (memory_read(memory, start, buffer_extend(records, size), size))
		record_end(records, record_start);
	else
		records->size = record_start;
}

void stack_bases_forget(struct stack_bases *bases)
{
	for (size_t i = 0; i < STACK_BASE_SLOTS; i++)
		bases->journalled[i] = 0;
}
