#include "convert/record/store/deep_agents.h"

bool deep_copies_list(struct deep_copies *shared, uint32_t *entry, uint64_t start, uint64_t deep_below,
                      uint64_t end)
{
	for (uint32_t i = 0; !*entry && i < DEEP_STACK_COUNT; i++)
		if (!shared->stacks[i].deep_below)
			*entry = i + 1;
	if (!*entry)
		return false;
	struct deep_stack *stack = &shared->stacks[*entry - 1];
	stack->start = start;
	stack->end = end;
	stack->deep_below = deep_below;
	if (shared->stack_count < *entry)
		shared->stack_count = *entry;
	return true;
}

void deep_copies_unlist(struct deep_copies *shared, uint32_t *entry)
{
	if (*entry)
		shared->stacks[*entry - 1].deep_below = 0;
	*entry = 0;
}

void deep_copies_drain(struct spools *mapping, deep_copy_taker *take, void *context)
{
	struct deep_copies *shared = &mapping->deep;
	uint64_t written = shared->written, read = shared->read;
	struct cursor queue =
		cursor_over((const uint8_t *)mapping + DEEP_QUEUE_OFFSET, DEEP_QUEUE_SIZE, false);
	cursor_take(&queue, read - shared->base);
	for (queue = cursor_slice(&queue, written - read, 1); cursor_left(&queue);) {
		uint64_t time = cursor_u64(&queue), sp = cursor_u64(&queue), size = cursor_u64(&queue);
		const uint8_t *bytes = cursor_take(&queue, size);
		if (!queue.failed && size)
			take(context, time, sp, (struct stack_rest){sp + DEEP_COPY_DISTANCE, bytes, size});
	}
	shared->read = written;
}
