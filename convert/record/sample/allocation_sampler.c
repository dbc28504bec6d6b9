/* The sampler for `alloc` and `live`. Agents take the samples, and hand them over in a pool of their own.
 * With both events, the first one's sampler does the work of the two. */
#include "common/control/allocation_pool.h"
#include "convert/record/sample/sampler.h"
#include "convert/record/sample/timer_pool.h"
#include "convert/record/store/made_records.h"
#include "convert/source/records.h"

/* An allocation's sample costs less than one of CPU time, and finding a small leak takes many. */
enum { TIMES_THE_FREQUENCY = 5, MOST_SAMPLES_PER_SECOND = 10000 };

struct allocation_sampler {
	struct sampler base;
	struct sampler *tracker;
	struct recording *recording;
	uint64_t alloc_id, live_id; /* of the events that it records, or 0 */
	struct int_map processes;   /* to their struct allocating_process */
	struct buffer record, fields;
	bool has_had_agent, is_finished;
};

struct allocating_process {
	struct allocation_sampler *sampler;
	struct timer_pool pool;
};

static void put_fields(struct buffer *out, const struct allocation_facts *facts)
{
	enum { MOST_OBJECTS = 1 << 30 };
	out->size = 0;
	buffer_put_u64(out, facts->id);
	buffer_put_u64(out, facts->objects > 0 && facts->objects < MOST_OBJECTS
	                            ? (uint64_t)(facts->objects * ALLOCATION_PARTS_OF_OBJECT)
	                            : 0);
	buffer_put_string(out, facts->type);
}

static void add_sample(struct allocation_sampler *sampler, uint64_t event_id,
                       const struct timed_sample *timed)
{
	put_timer_sample(&sampler->record, timed);
	recording_add_sample(sampler->recording, event_id, &sampler->record);
}

static void take_sample(void *context, const struct timer_sample *taken, bool in_kernel, const void *bytes)
{
	const struct allocating_process *process = context;
	struct allocation_sampler *sampler = process->sampler;
	struct allocation_facts facts;
	struct cursor rest = cursor_over(bytes, taken->stack_size, false);
	cursor_copy(&rest, &facts, sizeof(facts));
	facts.type[LONGEST_ALLOCATED_TYPE] = '\0';
	if (taken->weight == ALLOCATION_MESSAGE_WEIGHT) {
		warnings_add(sampler->recording->warnings, "%s", facts.type);
		return;
	}
	struct timer_sample sample = *taken;
	sample.stack_size = cursor_left(&rest);
	struct task thread = {process->pool.pid, sample.tid, .name = sample.thread_name};
	if (sampler->tracker->ops->track)
		sampler->tracker->ops->track(sampler->tracker, &thread, sample.time);
	put_fields(&sampler->fields, &facts);
	struct timed_sample timed = {thread.pid, &sample, rest.at, .fields = &sampler->fields};
	if (sampler->alloc_id)
		add_sample(sampler, sampler->alloc_id, &timed);
	if (sampler->live_id && facts.is_tracked)
		add_sample(sampler, sampler->live_id, &timed);
}

static void start(struct sampler *base, struct recording *recording)
{
	((struct allocation_sampler *)base)->recording = recording;
}

static struct error *follow(struct sampler *base, int32_t pid)
{
	return NULL;
}

static bool has_work(const struct allocation_sampler *sampler)
{
	return sampler->alloc_id || sampler->live_id;
}

static struct error *invite(struct sampler *base, struct agent_process agent, struct control_message *request,
                            struct control_files *files)
{
	struct allocation_sampler *sampler = (struct allocation_sampler *)base;
	struct allocating_process process = {sampler};
	struct error *error = has_work(sampler) ? timer_pool_create(&process.pool, agent.pid) : NULL;
	if (!process.pool.shared)
		return error;
	process.pool.shared->samples_per_second =
		MIN(TIMES_THE_FREQUENCY * base->event.attr.sample_freq, MOST_SAMPLES_PER_SECOND);
	int_map_set_pointer(&sampler->processes, agent.pid, xmemdup(&process, sizeof(process)));
	request->flags |= CONTROL_ALLOCATIONS | (sampler->live_id ? CONTROL_LIVE_OBJECTS : 0);
	files->fds[files->count++] = process.pool.fd;
	return NULL;
}

static void engage(struct sampler *base, int32_t pid, uint32_t flags)
{
	struct allocation_sampler *sampler = (struct allocation_sampler *)base;
	sampler->has_had_agent = true;
	if (has_work(sampler) && !(flags & CONTROL_ALLOCATIONS))
		warnings_add(
			sampler->recording->warnings, "process %d %s", pid,
			flags & CONTROL_FROM_OUTSIDE
				? "is read from outside, and only an agent inside it could sample allocations"
				: "has an older agent, which cannot sample allocations; restart it");
}

static void free_process(void *context)
{
	struct allocating_process *process = context;
	timer_pool_close(&process->pool);
	free(process);
}

static void release(struct sampler *base, int32_t pid)
{
	struct allocation_sampler *sampler = (struct allocation_sampler *)base;
	struct allocating_process *process = int_map_get_pointer(&sampler->processes, pid);
	if (!process)
		return;
	if (!sampler->is_finished)
		timer_pool_drain(&process->pool, sampler->recording, take_sample, process);
	int_map_set(&sampler->processes, pid, 0);
	free_process(process);
}

static void drain(struct sampler *base)
{
	struct allocation_sampler *sampler = (struct allocation_sampler *)base;
	int_map_each (struct allocating_process, process, &sampler->processes)
		timer_pool_drain(&process->pool, sampler->recording, take_sample, process);
}

static void finish(struct sampler *base)
{
	struct allocation_sampler *sampler = (struct allocation_sampler *)base;
	drain(base);
	sampler->is_finished = true;
	if (has_work(sampler) && !sampler->has_had_agent)
		warnings_add(sampler->recording->warnings,
		             "no process loaded an agent, and only agents sample allocations");
}

static void free_sampler(struct sampler *base)
{
	struct allocation_sampler *sampler = (struct allocation_sampler *)base;
	int_map_free_pointers(&sampler->processes, free_process);
	BUFFERS_FREE(&sampler->record, &sampler->fields);
	free(sampler);
}

struct sampler *allocation_sampler_new(const struct recorded_event *event, const struct samplers *earlier)
{
	static const struct sampler_ops ops = {start,   follow, follow, invite, engage,
	                                       release, NULL,   drain,  finish, free_sampler};
	struct allocation_sampler *sampler = xcalloc(1, sizeof(*sampler)), *worker = sampler;
	sampler->base = (struct sampler){&ops, *event};
	sampler->base.event.attr.sample_type |= PERF_SAMPLE_RAW;
	sampler->tracker = earlier->items[0];
	vector_each (other, earlier)
		if ((*other)->ops == &ops)
			worker = (struct allocation_sampler *)*other;
	*(event->kind == EVENT_LIVE ? &worker->live_id : &worker->alloc_id) = event->id;
	return &sampler->base;
}
