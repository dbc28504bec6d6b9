#include "convert/record/store/deep_stacks.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/sample_pool.h"
#include "convert/read/proc.h"
#include "convert/record/store/made_records.h"

enum {
	MOST_HELD = 256 << 20,
	OVERLAP = 32 << 10,        /* with the copy, and room for a sample that is a little deeper */
	ROOT_FRAME_SIZE = 4 << 10, /* how far past the root's stack pointer a walk may read */
	RESTS_TRIED = 4,
	CALLERS_COMPARED = 8,
	NANOSECONDS_PER_BYTE = 20, /* between two readings, which keeps their cost under 1% */
};

#define SHORTEST_INTERVAL (10 * MILLISECOND)
#define INTERVAL_AFTER_MAPS (100 * MILLISECOND)
/* A thread may lose its processor between a sample and the signal. */
#define LONGEST_SIGNAL_DELAY (100 * MILLISECOND)
#define KEPT_PAST_HORIZON (100 * MILLISECOND)

struct timed_rest {
	uint64_t time;
	uint64_t sp; /* of the sample whose signal had the agent copy it, or 0 */
	struct stack_rest rest;
};

struct noted_sample {
	uint64_t time;
};

struct deep_thread {
	int32_t pid, tid;
	uint64_t stack_start, stack_end; /* as far as they are known */
	uint64_t whole_from;             /* the lowest stack pointer that has needed no rest, or 0 */
	uint64_t wanted_sp, wanted_from; /* of the deepest sample since the last reading, or 0 */
	uint64_t next_reading;
	uint64_t latest_whole; /* the time of the latest sample that came with its whole stack */
	uint32_t entry;        /* in its agent's list, or 0 */
	bool is_signalled;
	bool needed_rest;                    /* its latest sample did */
	VECTOR(struct noted_sample) samples; /* those that may need a rest, oldest first */
	VECTOR(struct timed_rest) rests;     /* oldest first */
};

static struct deep_thread *find_or_add_thread(struct deep_stacks *deep, int32_t pid, int32_t tid)
{
	struct deep_thread *thread = int_map_get_pointer(&deep->threads, (uint32_t)tid);
	if (!thread)
		int_map_set_pointer(&deep->threads, (uint32_t)tid,
		                    thread = xmemdup(&(struct deep_thread){pid, tid}, sizeof(*thread)));
	return thread;
}

void deep_stacks_note_sample(struct deep_stacks *deep, const struct raw_sample *sample, uint64_t time)
{
	struct deep_thread *thread = int_map_get_pointer(&deep->threads, (uint32_t)sample->tid);
	uint64_t sp = registers_get(&sample->registers, REGISTER_SP);
	if ((thread && thread->whole_from && sp - thread->whole_from < DEEPEST_STACK) ||
	    ((!thread || !thread->needed_rest) &&
	     size_of_own_stack(sample->stack, sample->stack_size, sp) < sample->stack_size))
		return;
	thread = find_or_add_thread(deep, sample->pid, sample->tid);
	if (!thread->samples.count || vector_last(&thread->samples)->time < time)
		vector_push(&thread->samples, (struct noted_sample){time});
	if (time != thread->latest_whole && (!thread->wanted_sp || sp < thread->wanted_sp)) {
		thread->wanted_sp = sp;
		thread->wanted_from = sp + sample->stack_size;
	}
}

static struct deep_copies *agent_of(const struct deep_stacks *deep, const struct deep_thread *thread)
{
	struct spools *spools = int_map_get_pointer(&deep->agents, (uint32_t)thread->pid);
	return spools ? &spools->deep : NULL;
}

bool deep_stacks_take_thread(struct deep_stacks *deep, struct task *task)
{
	int_map_each (struct deep_thread, thread, &deep->threads) {
		if (!thread->is_signalled && thread->entry && agent_of(deep, thread)->is_ready) {
			*task = (struct task){thread->pid, thread->tid};
			return thread->is_signalled = true;
		}
	}
	return false;
}

/* Takes the bytes over. */
static void add_rest(struct deep_stacks *deep, struct deep_thread *thread, struct timed_rest timed)
{
	size_t at = vector_count_up_to(&thread->rests, time, timed.time);
	vector_reserve(&thread->rests, thread->rests.count + 1);
	memmove(thread->rests.items + at + 1, thread->rests.items + at,
	        (thread->rests.count++ - at) * sizeof(timed));
	thread->rests.items[at] = timed;
	deep->size += timed.rest.size;
}

void deep_stacks_add_whole(struct deep_stacks *deep, const struct task *task, uint64_t time,
                           struct stack_rest whole)
{
	if (whole.size <= DEEP_COPY_DISTANCE || deep->size + whole.size > MOST_HELD)
		return;
	struct deep_thread *thread = find_or_add_thread(deep, task->pid, task->tid);
	size_t size = whole.size - DEEP_COPY_DISTANCE;
	thread->latest_whole = time;
	thread->whole_from = 0;
	add_rest(deep, thread,
	         (struct timed_rest){time,
	                             whole.start,
	                             {whole.start + DEEP_COPY_DISTANCE,
	                              xmemdup(whole.bytes + DEEP_COPY_DISTANCE, size), size}});
}

struct agent_drain {
	struct deep_stacks *deep;
	int32_t pid;
};

/* While the agent's copies come, they also serve the samples that had no signal. A stack may have been passed
 * on from a thread whose exit is yet to be seen. */
static void take_copy(void *context, uint64_t time, uint64_t sp, struct stack_rest rest)
{
	const struct agent_drain *drain = context;
	int_map_each (struct deep_thread, thread, &drain->deep->threads) {
		if (thread->pid != drain->pid || sp < thread->stack_start || sp >= thread->stack_end ||
		    drain->deep->size + rest.size > MOST_HELD)
			continue;
		add_rest(drain->deep, thread,
		         (struct timed_rest){
				 time, sp, {rest.start, xmemdup(rest.bytes, rest.size), rest.size}});
		thread->next_reading = MAX(thread->next_reading, clock_now() + 2 * SHORTEST_INTERVAL);
	}
}

static void drain_agent(struct deep_stacks *deep, int32_t pid)
{
	struct spools *spools = int_map_get_pointer(&deep->agents, (uint32_t)pid);
	if (spools)
		deep_copies_drain(spools, take_copy, &(struct agent_drain){deep, pid});
}

void deep_stacks_set_agent(struct deep_stacks *deep, int32_t pid, struct spools *spools)
{
	drain_agent(deep, pid);
	int_map_set_pointer(&deep->agents, (uint32_t)pid, spools);
	int_map_each (struct deep_thread, thread, &deep->threads) {
		if (thread->pid == pid) {
			thread->entry = 0;
			thread->is_signalled = false;
		}
	}
}

/* The main thread's stack grows downwards, into the room below its mapping. */
static void find_stack(struct deep_thread *thread)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(thread->pid);
	uint64_t previous_end = 0;
	thread->next_reading = clock_now() + INTERVAL_AFTER_MAPS;
	vector_each (mapping, &mappings) {
		if (thread->wanted_sp - mapping->start < mapping->size) {
			thread->stack_end = mapping->start + mapping->size;
			thread->stack_start =
				text_equal(mapping->path, "[stack]") ? previous_end : mapping->start;
		}
		previous_end = mapping->start + mapping->size;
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
	size_t count = proc_copy_memory(thread->pid, start, bytes, size);
	uint64_t now = clock_now();
	thread->next_reading =
		MAX(thread->next_reading, now + MAX(SHORTEST_INTERVAL, size * NANOSECONDS_PER_BYTE));
	if (count > 0)
		add_rest(deep, thread, (struct timed_rest){now, 0, {start, bytes, count}});
	else
		free(bytes);
}

static void ask_agent(struct deep_copies *shared, struct deep_thread *thread)
{
	uint64_t deep_below = thread->stack_end - MIN(thread->stack_end, SAMPLE_STACK_LIMIT);
	if (thread->whole_from >= thread->stack_start)
		deep_below = MIN(deep_below, thread->whole_from);
	if (deep_below > thread->stack_start)
		deep_copies_list(shared, &thread->entry, thread->stack_start, deep_below, thread->stack_end);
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
	size_t passed = vector_count_up_to(&thread->samples, time, before);
	thread->samples.count -= passed;
	if (passed)
		memmove(thread->samples.items, thread->samples.items + passed,
		        thread->samples.count * sizeof(*thread->samples.items));
}

/* A reading of our own must be close to its samples. An agent's copies can wait while its queue has room. */
static bool needs_haste(const struct deep_stacks *deep, const struct deep_thread *thread, uint64_t now)
{
	const struct timed_rest *latest = thread->rests.count ? vector_last(&thread->rests) : NULL;
	return latest && latest->time + INTERVAL_AFTER_MAPS > now &&
	       (!latest->sp || deep->size > DEEP_QUEUE_SIZE / 2);
}

bool deep_stacks_update(struct deep_stacks *deep, uint64_t horizon)
{
	uint64_t now = clock_now();
	bool is_busy = false;
	int_map_each (struct deep_thread, thread, &deep->threads) {
		struct deep_copies *shared = agent_of(deep, thread);
		drain_agent(deep, thread->pid);
		drop_rests(deep, thread, horizon - MIN(horizon, KEPT_PAST_HORIZON));
		if (thread->wanted_sp && now >= thread->next_reading)
			read_rest(deep, thread);
		if (shared)
			ask_agent(shared, thread);
		is_busy |= needs_haste(deep, thread, now);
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
                     const struct stack_rest *rest, bool is_certain)
{
	walker->rest = rest;
	uint64_t sp = sample_stack_read(stack, sample, walker);
	walker->rest = NULL;
	if (stack->end != END_ROOT)
		return is_certain;
	thread->needed_rest = walker->has_used_rest;
	if (!thread->needed_rest)
		return true;
	size_t past = is_certain ? 0 : count_steps_past(&walker->trail->whole, sp + sample->stack_size);
	if (!is_certain && !has_same_callers(&walker->trail->whole, past, rest))
		return false;
	for (size_t i = stack->frames.count - past; i < stack->frames.count; i++)
		stack->frames.items[i].place.approximate = true;
	if (sp >= thread->stack_start && stack->last_sp < thread->stack_end)
		thread->stack_end = MIN(thread->stack_end, stack->last_sp + ROOT_FRAME_SIZE);
	return true;
}

/* The agent may have left a copy out, and the next is then that of a later sample. */
static bool is_latest_sample(const struct deep_thread *thread, uint64_t time, uint64_t at)
{
	size_t count = vector_count_up_to(&thread->samples, time, at);
	return at - time < LONGEST_SIGNAL_DELAY && count && thread->samples.items[count - 1].time == time;
}

/* The signal comes before the thread runs on, with the registers that the sample has. */
static bool is_of_same_instant(const struct timed_rest *timed, const struct raw_sample *sample)
{
	uint64_t sp = registers_get(&sample->registers, REGISTER_SP);
	size_t overlap = sample->stack_size - DEEP_COPY_DISTANCE;
	return timed->sp == sp && overlap <= timed->rest.size &&
	       !memcmp(timed->rest.bytes, sample->stack + DEEP_COPY_DISTANCE, overlap);
}

/* The nearest in time go first. */
static bool try_rests(struct deep_thread *thread, struct physical_stack *stack,
                      const struct raw_sample *sample, uint64_t time, struct sample_walker *walker)
{
	const struct timed_rest *rests = thread->rests.items;
	uint64_t copy_end = registers_get(&sample->registers, REGISTER_SP) + sample->stack_size;
	size_t before = vector_count_up_to(&thread->rests, time, time - 1), after = before;
	size_t own = after;
	while (own < thread->rests.count && !rests[own].sp)
		own++;
	if (own < thread->rests.count && is_latest_sample(thread, time, rests[own].time) &&
	    is_of_same_instant(&rests[own], sample))
		return try_rest(thread, stack, sample, walker, &rests[own].rest, true);
	for (int tried = 0; tried < RESTS_TRIED && (before || after < thread->rests.count);) {
		bool takes_later = !before || (after < thread->rests.count &&
		                               rests[after].time - time < time - rests[before - 1].time);
		const struct stack_rest *rest = &rests[takes_later ? after++ : --before].rest;
		if (copy_end - rest->start >= rest->size)
			continue;
		if (try_rest(thread, stack, sample, walker, rest, false))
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
	if (thread->entry)
		deep_copies_unlist(agent_of(deep, thread), &thread->entry);
	drop_rests(deep, thread, UINT64_MAX);
	vector_free(&thread->rests);
	vector_free(&thread->samples);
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
	int_map_free(&deep->agents);
}
