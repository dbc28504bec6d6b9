/* The side stacks that an agent journals, one for each sample, and finding the one that goes with a
 * sample. The agent also journals the bases of machine stacks that no copy can reach. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/range_map.h"
#include "common/base/vector.h"
#include "convert/read/jit/record_scan.h"

struct journalled_frame {
	uint8_t flags; /* enum journal_frame_flag */
	uint64_t method_id;
	uint32_t line;
};

/* A JOURNAL_STACK lists its frames. A JOURNAL_SHARED_STACK names its innermost one, and has only the lower
 * 16 bits of the pc and 32 of the stack pointer. */
struct journalled_stack {
	uint32_t tid;
	uint8_t flags; /* enum journal_stack_flag */
	uint64_t pc, sp;
	uint64_t leaf;        /* the id of a shared frame, or 0 */
	struct cursor frames; /* innermost first */
};

/* An entry of a JOURNAL_STACK_FRAMES. */
struct shared_frame {
	uint64_t id, caller; /* the outermost frame's caller is 0 */
	struct journalled_frame frame;
};

struct shared_frame_list {
	struct shared_frame current;
	struct cursor rest;
};

struct journalled_base {
	uint64_t address;
	struct cursor bytes;
};

struct stack_entry;

/* A zeroed index is empty. */
struct stack_index {
	VECTOR(struct stack_entry) by_thread, by_sp;
	size_t sorted; /* of `by_thread`; the entries after these are not in `by_sp` either */
	VECTOR(struct shared_frame) frames;
	struct int_map frame_numbers; /* from an id to a place in `frames`, plus one */
	struct range_map bases;       /* each owner is a copy of the bytes */
	VECTOR(void *) base_copies;
};

/* What is known of a sample. */
struct stack_query {
	uint32_t tid;
	uint64_t time, pc, sp;
	bool is_unsignalled; /* then no record is of that very instant */
	/* An allocation's sample is taken outside a signal handler. So other samples may come between it and
	 * its stack, inside the agent. */
	bool is_interruptible;
};

bool journal_parse_stack(const struct record *record, struct journalled_stack *stack);
bool journalled_stack_next(struct journalled_stack *stack, struct journalled_frame *frame);
struct shared_frame_list journal_parse_shared_frames(const struct record *record);
/* Moves `current` on, from the outermost frame inward. */
bool shared_frame_list_next(struct shared_frame_list *list);
bool journal_parse_stack_base(const struct record *record, struct journalled_base *base);

/* Takes a JOURNAL_STACK, JOURNAL_SHARED_STACK or JOURNAL_STACK_FRAMES. */
void stack_index_add(struct stack_index *index, const struct record *record);
void stack_index_add_base(struct stack_index *index, const struct record *record);
/* After adding stacks, and before finding any. */
void stack_index_sort(struct stack_index *index);
/* The offset of the record of that very instant, else of the thread's nearest, which is then approximate; or
 * 0. */
uint64_t stack_index_find(const struct stack_index *index, struct stack_query query, bool *is_approximate);
/* NULL if the journal has no such frame. */
const struct shared_frame *stack_index_frame(const struct stack_index *index, uint64_t id);
/* Drops the stacks that no sample from that time on can need. */
void stack_index_forget(struct stack_index *index, uint64_t before_time);
/* False unless all of the bytes lie in the base of some stack. */
bool stack_index_read_base(const struct stack_index *index, uint64_t address, void *target, size_t size);
void stack_index_free(struct stack_index *index);
