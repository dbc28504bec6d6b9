#include "convert/record/store/deep_stacks.h"

#include <sys/uio.h>

#include "common/base/clock.h"
#include "convert/read/proc.h"

enum {
	DEEPEST_STACK = 16 << 20,
	MOST_HELD = 256 << 20,
	OVERLAP = 32 << 10,        /* with the copy, and room for a sample that is a little deeper */
	ROOT_FRAME_SIZE = 4 << 10, /* how far past the root's stack pointer a walk may read */
	RESTS_TRIED = 4,
	CALLERS_COMPARED = 8,
	NANOSECONDS_PER_BYTE = 20, /* between two readings, which keeps their cost under 1% */
};

#define SHORTEST_INTERVAL (10 * MILLISECOND)
#define INTERVAL_AFTER_MAPS (100 * MILLISECOND)
#define KEPT_PAST_HORIZON SECOND

struct timed_rest {
	uint64_t time;
	struct stack_rest rest;
};

struct deep_thread {
	int32_t pid;
	uint64_t stack_start, stack_end; /* as far as they are known */
	uint64_t whole_from;             /* the lowest stack pointer that has needed no rest, or 0 */
	uint64_t wanted_sp, wanted_from; /* of the deepest sample since the last reading, or 0 */
	uint64_t next_reading;
	bool needed_rest;                /* its latest sample did */
	VECTOR(struct timed_rest) rests; /* oldest first */
};

void deep_stacks_note_sample(struct deep_stacks *deep, int32_t pid, int32_t tid, uint64_t sp,
                             size_t copy_size)
{
	struct deep_thread *thread = int_map_get_pointer(&deep->threads, (uint32_t)tid);
	if (!thread)
		int_map_set_pointer(&deep->threads, (uint32_t)tid,
		                    thread = xmemdup(&(struct deep_thread){pid}, sizeof(*thread)));
	bool is_shallow = thread->whole_from && sp - thread->whole_from < DEEPEST_STACK;
	if (!is_shallow && (!thread->wanted_sp || sp < thread->wanted_sp)) {
		thread->wanted_sp = sp;
		thread->wanted_from = sp + copy_size;
	}
}

static void find_stack(struct deep_thread *thread)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(thread->pid);
	thread->next_reading = clock_now() + INTERVAL_AFTER_MAPS;
	vector_each (mapping, &mappings) {
		if (thread->wanted_sp - mapping->start < mapping->size) {
			thread->stack_start = mapping->start;
			thread->stack_end = mapping->start + mapping->size;
		}
	}
}

static void read_rest(struct deep_stacks *deep, struct deep_thread *thread)
{
	if (thread->wanted_sp < thread->stack_start || thread->wanted_sp >= thread->stack_end)
		find_stack(thread);
	uint64_t start = thread->wanted_from - OVERLAP, size = thread->stack_end - start;
	thread->wanted_sp = 0;
	if (thread->wanted_from >= thread->stack_end || size > DEEPEST_STACK || deep->size + size > MOST_HELD)
		return;
	uint8_t *bytes = xreallocarray(NULL, size, 1);
	ssize_t count = process_vm_readv(thread->pid, &(struct iovec){bytes, size}, 1,
	                                 &(struct iovec){(void *)(uintptr_t)start, size}, 1, 0);
	uint64_t now = clock_now();
	thread->next_reading =
		MAX(thread->next_reading, now + MAX(SHORTEST_INTERVAL, size * NANOSECONDS_PER_BYTE));
	if (count <= 0) {
		free(bytes);
		return;
	}
	vector_push(&thread->rests, (struct timed_rest){now, {start, bytes, count}});
	deep->size += count;
}

static void drop_rests(struct deep_stacks *deep, struct deep_thread *thread, uint64_t before)
{
	size_t kept = 0;
	vector_each (timed, &thread->rests) {
		if (timed->time >= before) {
			thread->rests.items[kept++] = *timed;
			continue;
		}
		deep->size -= timed->rest.size;
		free((void *)timed->rest.bytes);
	}
	thread->rests.count = kept;
}

bool deep_stacks_update(struct deep_stacks *deep, uint64_t horizon)
{
	uint64_t now = clock_now();
	bool is_busy = false;
	int_map_each (struct deep_thread, thread, &deep->threads) {
		is_busy |= thread->wanted_sp && thread->rests.count;
		drop_rests(deep, thread, horizon - MIN(horizon, KEPT_PAST_HORIZON));
		if (thread->wanted_sp && now >= thread->next_reading)
			read_rest(deep, thread);
	}
	return is_busy;
}

/* How many of the trail's steps, from the root, have read something past the copy or are outside one that
 * has. */
static size_t count_steps_past(const struct trail_part *trail, uint64_t copy_end)
{
	for (size_t step = trail->steps.count; step--;)
		for (size_t i = trail_first_read(trail, step); i < trail->steps.items[step].reads_end; i++)
			if (trail->reads.items[i].address >= copy_end)
				return step + 1;
	return 0;
}

/* Other words of those frames may well have changed. */
static bool has_same_callers(const struct trail_part *trail, size_t first, const struct stack_rest *rest)
{
	for (size_t step = MAX(first, 1); step < MIN(trail->steps.count, first + CALLERS_COMPARED); step++) {
		uint64_t caller = registers_get(&trail->steps.items[step - 1].inputs.registers, REGISTER_PC),
			 word;
		for (size_t i = trail_first_read(trail, step); i < trail->steps.items[step].reads_end; i++) {
			const struct trail_read *read = &trail->reads.items[i];
			if (read->value == caller &&
			    stack_rest_read(rest, read->address, &word, sizeof(word)) && word != caller)
				return false;
		}
	}
	return true;
}

static bool try_rest(struct deep_thread *thread, struct physical_stack *stack,
                     const struct raw_sample *sample, struct sample_walker *walker,
                     const struct stack_rest *rest)
{
	walker->rest = rest;
	uint64_t sp = sample_stack_read(stack, sample, walker);
	walker->rest = NULL;
	if (stack->end != END_ROOT)
		return false;
	thread->needed_rest = walker->has_used_rest;
	if (!thread->needed_rest)
		return true;
	size_t past = count_steps_past(&walker->trail->whole, sp + sample->stack_size);
	if (!has_same_callers(&walker->trail->whole, past, rest))
		return false;
	for (size_t i = stack->frames.count - past; i < stack->frames.count; i++)
		stack->frames.items[i].place.approximate = true;
	if (sp >= thread->stack_start && stack->last_sp < thread->stack_end)
		thread->stack_end = MIN(thread->stack_end, stack->last_sp + ROOT_FRAME_SIZE);
	return true;
}

/* The nearest in time go first. */
static bool try_rests(struct deep_thread *thread, struct physical_stack *stack,
                      const struct raw_sample *sample, uint64_t time, struct sample_walker *walker)
{
	const struct timed_rest *rests = thread->rests.items;
	uint64_t copy_end = registers_get(&sample->registers, REGISTER_SP) + sample->stack_size;
	size_t before = vector_count_up_to(&thread->rests, time, time), after = before;
	for (int tried = 0; tried < RESTS_TRIED && (before || after < thread->rests.count);) {
		bool takes_later = !before || (after < thread->rests.count &&
		                               rests[after].time - time < time - rests[before - 1].time);
		const struct stack_rest *rest = &rests[takes_later ? after++ : --before].rest;
		if (copy_end - rest->start >= rest->size)
			continue;
		if (try_rest(thread, stack, sample, walker, rest))
			return true;
		tried++;
	}
	return false;
}

uint64_t deep_stacks_unwind(struct deep_stacks *deep, struct physical_stack *stack,
                            const struct raw_sample *sample, uint64_t time, struct sample_walker *walker)
{
	struct deep_thread *thread =
		sample->stack_is_full ? int_map_get_pointer(&deep->threads, (uint32_t)sample->tid) : NULL;
	if (!thread || !sample->architecture)
		return sample_stack_read(stack, sample, walker);
	uint64_t sp = registers_get(&sample->registers, REGISTER_SP);
	if (!thread->needed_rest && sample_stack_read(stack, sample, walker) && stack->end != END_TRUNCATED) {
		if (stack->end == END_ROOT &&
		    (!thread->whole_from || sp - thread->whole_from >= DEEPEST_STACK))
			thread->whole_from = sp;
		return sp;
	}
	if (sp >= thread->whole_from)
		thread->whole_from = 0;
	if (try_rests(thread, stack, sample, time, walker))
		return sp;
	thread->needed_rest = false;
	return sample_stack_read(stack, sample, walker);
}

static void free_thread(struct deep_stacks *deep, struct deep_thread *thread)
{
	drop_rests(deep, thread, UINT64_MAX);
	vector_free(&thread->rests);
	free(thread);
}

void deep_stacks_note_exit(struct deep_stacks *deep, int32_t tid)
{
	struct deep_thread *thread = int_map_get_pointer(&deep->threads, (uint32_t)tid);
	if (thread)
		free_thread(deep, thread);
	int_map_set(&deep->threads, (uint32_t)tid, 0);
}

void deep_stacks_free(struct deep_stacks *deep)
{
	int_map_each (struct deep_thread, thread, &deep->threads)
		free_thread(deep, thread);
	int_map_free(&deep->threads);
}
