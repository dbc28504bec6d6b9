#include "convert/read/jit/journal_stacks.h"

#include "common/base/clock.h"
#include "common/base/sort.h"
#include "jitstack/journal.h"

/* Two of the slowest kernel's ticks, which is how often the agent's own timer fires. */
#define NEAR_ENOUGH (20 * MILLISECOND)

/* A system call that will be restarted has its pc moved back to its instruction. */
enum { LONGEST_SYSTEM_CALL = 4 };
enum { DEEPEST_IN_AGENT = 32 << 10, MOST_INTERRUPTIONS = 4 };

struct stack_entry {
	uint64_t key, time, offset;
	uint64_t previous_time;       /* of the thread's entry before */
	uint64_t previous_outer_time; /* the same, but for those a little deeper in the stack */
	uint32_t sp;                  /* the lower bits of each */
	uint16_t pc;
	bool is_paired; /* a sample goes with it */
};

static bool parse_shared_stack(struct cursor body, struct journalled_stack *stack)
{
	stack->tid = cursor_uleb(&body);
	stack->flags = cursor_u8(&body);
	stack->sp = cursor_u32(&body);
	stack->pc = cursor_u16(&body);
	stack->leaf = cursor_u64(&body);
	stack->frames = cursor_slice(&body, 0, 1);
	return !body.failed;
}

bool journal_parse_stack(const struct record *record, struct journalled_stack *stack)
{
	if (record->kind == JOURNAL_SHARED_STACK)
		return parse_shared_stack(record->body, stack);
	*stack = (struct journalled_stack){.frames = record->body};
	stack->tid = cursor_u32(&stack->frames);
	stack->pc = cursor_u64(&stack->frames);
	stack->sp = cursor_u64(&stack->frames);
	stack->flags = cursor_u8(&stack->frames);
	stack->frames = cursor_slice(&stack->frames, cursor_u32(&stack->frames), 1);
	return !stack->frames.failed;
}

static bool parse_frame(struct cursor *cursor, struct journalled_frame *frame)
{
	frame->flags = cursor_u8(cursor);
	frame->method_id = cursor_uleb(cursor);
	frame->line = cursor_uleb(cursor);
	return !cursor->failed;
}

bool journalled_stack_next(struct journalled_stack *stack, struct journalled_frame *frame)
{
	return parse_frame(&stack->frames, frame);
}

struct shared_frame_list journal_parse_shared_frames(const struct record *record)
{
	struct shared_frame_list list = {.rest = record->body};
	list.current.id = cursor_u64(&list.rest);
	return list;
}

bool shared_frame_list_next(struct shared_frame_list *list)
{
	if (!cursor_left(&list->rest))
		return false;
	list->current.caller = list->current.id;
	list->current.id = cursor_u64(&list->rest);
	return parse_frame(&list->rest, &list->current.frame);
}

bool journal_parse_stack_base(const struct record *record, struct journalled_base *base)
{
	struct cursor body = record->body;
	base->address = cursor_u64(&body);
	base->bytes = cursor_slice(&body, cursor_u32(&body), 1);
	return !base->bytes.failed;
}

void stack_index_add_base(struct stack_index *index, const struct record *record)
{
	struct journalled_base base;
	if (!journal_parse_stack_base(record, &base) || range_map_find(&index->bases, base.address))
		return;
	size_t size = cursor_left(&base.bytes);
	vector_push(&index->base_copies, xmemdup(base.bytes.at, size));
	range_map_replace(&index->bases, (struct range){base.address, range_end(base.address, size),
	                                                *vector_last(&index->base_copies)});
}

bool stack_index_read_base(const struct stack_index *index, uint64_t address, void *target, size_t size)
{
	const struct range *base = range_map_find(&index->bases, address);
	if (!base || size > base->end - address)
		return false;
	memcpy(target, (const uint8_t *)base->owner + (address - base->start), size);
	return true;
}

const struct shared_frame *stack_index_frame(const struct stack_index *index, uint64_t id)
{
	uint64_t number = int_map_get(&index->frame_numbers, id);
	return number ? &index->frames.items[number - 1] : NULL;
}

/* The agent may repeat a frame. */
static void add_shared_frames(struct stack_index *index, const struct record *record)
{
	for (struct shared_frame_list list = journal_parse_shared_frames(record);
	     shared_frame_list_next(&list);) {
		if (!list.current.id || int_map_get(&index->frame_numbers, list.current.id))
			continue;
		vector_push(&index->frames, list.current);
		int_map_set(&index->frame_numbers, list.current.id, index->frames.count);
	}
}

void stack_index_add(struct stack_index *index, const struct record *record)
{
	struct journalled_stack stack;
	if (record->kind == JOURNAL_STACK_FRAMES)
		add_shared_frames(index, record);
	else if (journal_parse_stack(record, &stack))
		vector_push(&index->by_thread,
		            (struct stack_entry){stack.tid, record->time, record->offset,
		                                 .sp = (uint32_t)stack.sp, .pc = (uint16_t)stack.pc,
		                                 .is_paired = !(stack.flags & JOURNAL_STACK_IS_UNPAIRED)});
}

static bool has_interrupted(const struct stack_entry *inner, const struct stack_entry *outer)
{
	return inner->sp < outer->sp && outer->sp - inner->sp < DEEPEST_IN_AGENT;
}

/* The time of the thread's entry before, or 0. It passes over up to `most` that may have interrupted this
 * one. */
static uint64_t previous_time(const struct stack_index *index, const struct stack_entry *entry, size_t most)
{
	for (size_t i = entry - index->by_thread.items, skipped = 0; i--; skipped++) {
		const struct stack_entry *before = &index->by_thread.items[i];
		if (before->key != entry->key)
			break;
		if (skipped == most || !has_interrupted(before, entry))
			return before->time;
	}
	return 0;
}

void stack_index_sort(struct stack_index *index)
{
	if (index->sorted == index->by_thread.count)
		return;
	uint64_t first_new_offset = index->by_thread.items[index->sorted].offset;
	size_t sorted_by_sp = index->by_sp.count;
	vector_sort_appended(&index->by_thread, index->sorted);
	index->sorted = index->by_thread.count;
	vector_each (entry, &index->by_thread) {
		if (!entry->is_paired || entry->offset < first_new_offset)
			continue;
		struct stack_entry paired = *entry;
		paired.key = entry->sp;
		paired.previous_time = previous_time(index, entry, 0);
		paired.previous_outer_time = previous_time(index, entry, MOST_INTERRUPTIONS);
		vector_push(&index->by_sp, paired);
	}
	vector_sort_appended(&index->by_sp, sorted_by_sp);
}

/* Returns how many are left. */
static size_t keep_from(struct stack_entry *entries, size_t count, uint64_t time)
{
	size_t kept = 0;
	for (size_t i = 0; i < count; i++)
		if (entries[i].time >= time)
			entries[kept++] = entries[i];
	return kept;
}

void stack_index_forget(struct stack_index *index, uint64_t before_time)
{
	uint64_t oldest = before_time - MIN(before_time, NEAR_ENOUGH);
	stack_index_sort(index);
	index->sorted = index->by_thread.count =
		keep_from(index->by_thread.items, index->by_thread.count, oldest);
	index->by_sp.count = keep_from(index->by_sp.items, index->by_sp.count, oldest);
}

/* How many entries come before that key and time. */
static size_t count_before(const struct stack_entry *entries, size_t count, uint64_t key, uint64_t time)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = low + (count - low) / 2;
		if (entries[middle].key < key || (entries[middle].key == key && entries[middle].time < time))
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* The signal comes when the thread next returns from the kernel, with the registers that the sample has. The
 * stack pointer tells the thread, whose id the agent may know by another number. */
static uint64_t find_paired(const struct stack_index *index, struct stack_query query)
{
	uint32_t sp = (uint32_t)query.sp;
	size_t at = count_before(index->by_sp.items, index->by_sp.count, sp, query.time);
	const struct stack_entry *next = at < index->by_sp.count ? &index->by_sp.items[at] : NULL;
	return next && next->key == sp && (uint16_t)(query.pc - next->pc) <= LONGEST_SYSTEM_CALL &&
	                       (query.is_interruptible ? next->previous_outer_time : next->previous_time) <
	                               query.time
	               ? next->offset
	               : 0;
}

static uint64_t find_nearest(const struct stack_index *index, struct stack_query query)
{
	size_t at = count_before(index->by_thread.items, index->by_thread.count, query.tid, query.time);
	uint64_t offset = 0, least = NEAR_ENOUGH;
	for (size_t i = at - (at > 0); i <= at && i < index->by_thread.count; i++) {
		const struct stack_entry *entry = &index->by_thread.items[i];
		uint64_t distance = MAX(entry->time, query.time) - MIN(entry->time, query.time);
		if (entry->key == query.tid && distance < least) {
			least = distance;
			offset = entry->offset;
		}
	}
	return offset;
}

uint64_t stack_index_find(const struct stack_index *index, struct stack_query query, bool *is_approximate)
{
	uint64_t paired = query.is_unsignalled ? 0 : find_paired(index, query);
	*is_approximate = !paired;
	return paired ?: find_nearest(index, query);
}

void stack_index_free(struct stack_index *index)
{
	vector_free(&index->by_thread);
	vector_free(&index->by_sp);
	vector_free(&index->frames);
	int_map_free(&index->frame_numbers);
	range_map_free(&index->bases);
	vector_each (copy, &index->base_copies)
		free(*copy);
	vector_free(&index->base_copies);
}
