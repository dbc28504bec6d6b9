#include "common/jit/stack_bases.h"

#include <stdatomic.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/jit/records.h"

enum { BASE_SIZE = 2048, LARGEST_THREAD_STORAGE = 1 << 20, LOWEST_ADDRESS = 1 << 16 };

/* Above these bits, aarch64 may have a return address's signature. */
#define ADDRESS_MASK ((1ULL << 48) - 1)

static void keep_only_addresses(const struct memory *memory, uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word;
		uint8_t target;
		memcpy(&word, bytes + at, sizeof(word));
		word &= ADDRESS_MASK;
		word = word >= LOWEST_ADDRESS && memory_read(memory, word, &target, 1) ? word : 0;
		memcpy(bytes + at, &word, sizeof(word));
	}
}

void stack_bases_put(struct stack_bases *bases, const struct memory *memory, struct thread_stacks thread,
                     struct buffer *records)
{
	/* A thread's local storage and its descriptor lie right above its stack. */
	uint64_t start = thread.side_stack_end, room = thread.thread_pointer - start,
		 size = MIN(room - room % sizeof(uint64_t), BASE_SIZE);
	if (start < thread.sp || room > LARGEST_THREAD_STORAGE ||
	    atomic_exchange(&bases->journalled[hash_word(start) % STACK_BASE_SLOTS], start) == start)
		return;
	size_t record_start = record_begin(records, JOURNAL_STACK_BASE, clock_now());
	buffer_put_u64(records, start);
	buffer_put_u32(records, size);
	uint8_t *bytes = buffer_extend(records, size);
	if (!bytes || !memory_read(memory, start, bytes, size)) {
		records->size = record_start;
		return;
	}
	keep_only_addresses(memory, bytes, size);
	record_end(records, record_start);
}

void stack_bases_forget(struct stack_bases *bases)
{
	for (size_t i = 0; i < STACK_BASE_SLOTS; i++)
		bases->journalled[i] = 0;
}
