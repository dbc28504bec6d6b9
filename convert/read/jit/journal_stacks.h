/* The side stacks that an agent journals, one for each sample, and finding the one that goes with a
 * sample. The agent also journals the bases of machine stacks that no copy can reach. */
#pragma once

#include "common/base/range_map.h"
#include "common/base/vector.h"
#include "convert/read/jit/record_scan.h"

struct journalled_frame {
	uint8_t flags; /* enum journal_frame_flag */
	uint64_t method_id;
	uint32_t line;
};

struct journalled_stack {
	uint32_t tid;
	uint8_t flags; /* enum journal_stack_flag */
	uint64_t pc, sp;
	struct cursor frames; /* innermost first */
};

struct journalled_base {
	uint64_t address;
	struct cursor bytes;
};

struct stack_entry;

/* A zeroed index is empty. */
struct stack_index {
	VECTOR(struct stack_entry) by_thread, by_sp;
	size_t sorted;          /* of `by_thread`; the entries after these are not in `by_sp` either */
	struct range_map bases; /* each owner is a copy of the bytes */
	VECTOR(void *) base_copies;
};

/* What is known of a sample. */
struct stack_query {
	uint32_t tid;
	uint64_t time, pc, sp;
};

bool journal_parse_stack(const struct record *record, struct journalled_stack *stack);
bool journalled_stack_next(struct journalled_stack *stack, struct journalled_frame *frame);
bool journal_parse_stack_base(const struct record *record, struct journalled_base *base);

void stack_index_add(struct stack_index *index, const struct record *record);
void stack_index_add_base(struct stack_index *index, const struct record *record);
/* After adding stacks, and before finding any. */
void stack_index_sort(struct stack_index *index);
/* The offset of the record of that very instant, else of the thread's nearest, which is then approximate; or
 * 0. */
uint64_t stack_index_find(const struct stack_index *index, struct stack_query query, bool *is_approximate);
/* False unless all of the bytes lie in the base of some stack. */
bool stack_index_read_base(const struct stack_index *index, uint64_t address, void *target, size_t size);
void stack_index_free(struct stack_index *index);
