/* The sampler for machines that deny perf events. Agents take the samples, and we add what the kernel would
 * have reported beside them: the threads' names and the processes' mappings. */
#include "common/base/clock.h"
#include "common/base/range_map.h"
#include "convert/read/proc.h"
#include "convert/record/sample/ledger.h"
#include "convert/record/sample/sampler.h"
#include "convert/record/sample/timer_pool.h"

struct timer_sampler {
	struct sampler base;
	struct recording *recording;
	struct ledger ledger;
	struct int_map processes; /* to their struct timed_process */
	bool is_finished;
};

struct timed_process {
	struct timer_sampler *sampler;
	struct timer_pool pool;
	struct int_map thread_names;
	/* The executable mappings that have been reported, and the signs that there are new ones. */
	struct range_map code;
	uint64_t library_size, next_full_look;
	/* Of the samples since the last pass. */
	uint64_t earliest_time;
	bool has_unknown_pc;
};

/* Reports the executable mappings that are new. A range's owner is a hash of what is mapped there. */
static void report_mappings(struct timed_process *process, uint64_t time)
{
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(process->pool.pid);
	process->next_full_look = clock_now() + MAX(SECOND, mappings.count * 2 * MILLISECOND);
	vector_each (mapping, &mappings) {
		uint64_t end = mapping->start + mapping->size;
		uint64_t place = mapping->inode ? mapping->start - mapping->file_offset : 0;
		void *identity = (void *)(uintptr_t)(hash_word(mapping->inode ^ place) | 1);
		const struct range *known = range_map_find(&process->code, mapping->start);
		if (!mapping->executable || (known && known->owner == identity && known->end >= end))
			continue;
		range_map_overlay(&process->code, (struct range){mapping->start, end, identity});
		recording_add_mapping(process->sampler->recording, mapping, time);
	}
}

/* Reading the mappings is costly, so it waits for a sign of new code, or else for a second, and longer if
 * they are many. */
static void refresh_mappings(struct timed_process *process)
{
	struct proc_status status;
	proc_read_status(process->pool.pid, &status);
	if (!process->has_unknown_pc && status.library_size == process->library_size &&
	    clock_now() < process->next_full_look)
		return;
	process->library_size = status.library_size;
	report_mappings(process, process->earliest_time - 1);
}

static void note_sampled_thread(struct timed_process *process, const struct task *thread, uint64_t time)
{
	uint64_t name = hash_bytes(thread->name, strlen(thread->name), 0) | 1;
	if (*thread->name && int_map_get(&process->thread_names, thread->tid) != name) {
		recording_add_name(process->sampler->recording, thread, false, time - 1);
		if (process->thread_names.count >= MOST_REMEMBERED_THREADS)
			int_map_free(&process->thread_names);
		int_map_set(&process->thread_names, thread->tid, name);
	}
	process->earliest_time = MIN(process->earliest_time, time);
}

static void track(struct sampler *base, const struct task *thread, uint64_t time)
{
	struct timed_process *process =
		int_map_get_pointer(&((struct timer_sampler *)base)->processes, thread->pid);
	if (process)
		note_sampled_thread(process, thread, time);
}

static void take_sample(void *context, const struct timer_sample *sample, bool in_kernel, const void *stack)
{
	struct timed_process *process = context;
	int32_t pid = process->pool.pid;
	note_sampled_thread(process, &(struct task){pid, sample->tid, .name = sample->thread_name},
	                    sample->time);
	process->has_unknown_pc |= !range_map_find(&process->code, sample->registers[SAMPLE_REGISTER_PC]);
	ledger_add_timer_sample(&process->sampler->ledger,
	                        &(struct timed_sample){pid, sample, stack, in_kernel});
}

static void drain_process(struct timed_process *process)
{
	timer_pool_drain(&process->pool, process->sampler->recording, take_sample, process);
	if (process->earliest_time != UINT64_MAX)
		refresh_mappings(process);
	process->earliest_time = UINT64_MAX;
	process->has_unknown_pc = false;
}

static void start(struct sampler *base, struct recording *recording)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	sampler->recording = sampler->ledger.recording = recording;
}

static struct error *follow_exec(struct sampler *base, int32_t pid)
{
	ledger_follow_command(&((struct timer_sampler *)base)->ledger, pid);
	return NULL;
}

static struct error *join(struct sampler *base, int32_t pid)
{
	ledger_join(&((struct timer_sampler *)base)->ledger, pid);
	return NULL;
}

static struct error *invite(struct sampler *base, struct agent_process agent, struct control_message *request,
                            struct control_files *files)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	struct timer_pool pool;
	struct proc_status status;
	uint64_t period = base->event.kind == EVENT_CPU_TIME ? event_period(&base->event.attr) : 0;
	struct error *error = timer_pool_open(&pool, agent.pid, period, request, files);
	if (error)
		return error;
	struct timed_process *process = xmemdup(
		&(struct timed_process){sampler, pool, .earliest_time = UINT64_MAX}, sizeof(*process));
	int_map_set_pointer(&sampler->processes, agent.pid, process);
	proc_read_status(agent.pid, &status);
	if (agent.parent)
		recording_add_fork(sampler->recording, agent.parent, agent.pid, agent.since);
	recording_add_name(sampler->recording, &(struct task){agent.pid, agent.pid, .name = status.name},
	                   agent.since && !agent.parent, agent.since);
	report_mappings(process, agent.since);
	return NULL;
}

static void engage(struct sampler *base, int32_t pid, uint32_t flags)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	ledger_note_timers(&sampler->ledger, pid, true);
}

static void free_process(void *context)
{
	struct timed_process *process = context;
	timer_pool_close(&process->pool);
	int_map_free(&process->thread_names);
	range_map_free(&process->code);
	free(process);
}

static void release(struct sampler *base, int32_t pid)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	struct timed_process *process = int_map_get_pointer(&sampler->processes, pid);
	if (!process)
		return;
	if (!sampler->is_finished)
		drain_process(process);
	ledger_note_timers(&sampler->ledger, pid, false);
	int_map_set(&sampler->processes, pid, 0);
	free_process(process);
}

static void drain(struct sampler *base)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	int_map_each (struct timed_process, process, &sampler->processes)
		drain_process(process);
	ledger_end_pass(&sampler->ledger);
}

static void finish(struct sampler *base)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	drain(base);
	ledger_finish(&sampler->ledger);
	sampler->is_finished = true;
}

static void free_sampler(struct sampler *base)
{
	struct timer_sampler *sampler = (struct timer_sampler *)base;
	int_map_free_pointers(&sampler->processes, free_process);
	ledger_free(&sampler->ledger);
	free(sampler);
}

struct sampler *timer_sampler_new(const struct recorded_event *event)
{
	static const struct sampler_ops ops = {start, follow_exec, join,   invite,       engage, release,
	                                       NULL,  drain,       finish, free_sampler, track};
	struct timer_sampler *sampler = xcalloc(1, sizeof(*sampler));
	sampler->base = (struct sampler){&ops, *event, .needs_agents = true};
	sampler->base.event.attr.exclude_kernel = true;
	sampler->base.event.attr.context_switch = false;
	ledger_init(&sampler->ledger, event, false);
	return &sampler->base;
}
