/* The recorder's end of deep_copies.h, for one agent. The process can write to that memory, so nothing in it
 * is trusted. */
#pragma once

#include "common/control/spool.h"
#include "convert/resolve/sample_stack.h"

/* Lists a stack in `*entry`, which counts from 1, and is chosen if it is 0. False if the list is full. */
bool deep_copies_list(struct deep_copies *shared, uint32_t *entry, uint64_t start, uint64_t deep_below,
                      uint64_t end);
void deep_copies_unlist(struct deep_copies *shared, uint32_t *entry);

/* The rest's bytes are the agent's, and are valid only during the call. */
typedef void deep_copy_taker(void *context, uint64_t time, uint64_t sp, struct stack_rest rest);
/* The mapping must reach to the end of the queue. */
void deep_copies_drain(struct spools *mapping, deep_copy_taker *take, void *context);
