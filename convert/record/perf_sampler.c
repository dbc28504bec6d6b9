#include "convert/record/perf_sampler.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/record/event.h"

enum { JOINING_PASSES = 8 };

static const char see_doctor[] = "`jitstack doctor` tells how to allow more";

/* Tries the event on a process, or with 0 on ourselves. */
static bool is_accepted(const struct perf_event_attr *attr, int32_t pid)
{
	struct perf_event_attr trial = *attr;
	trial.disabled = true;
	AUTO_CLOSE int fd = perf_event_open(&trial, pid, -1);
	return fd >= 0;
}

static struct error *settle_event(struct perf_event_attr *attr)
{
	long most = proc_setting("kernel/perf_event_max_sample_rate", LONG_MAX);
	if (attr->sample_freq > (uint64_t)most)
		return error_new(NULL, "the rate may be at most %ld Hz, by kernel.perf_event_max_sample_rate",
		                 most);
	/* Linux 6.0 and later count an event's lost samples. */
	attr->read_format = PERF_READ_HAS_LOST;
	if (!is_accepted(attr, 0) && errno == EINVAL)
		attr->read_format = 0;
	if (!is_accepted(attr, 0) && (errno == EACCES || errno == EPERM) && !attr->exclude_user)
		attr->exclude_kernel = attr->exclude_callchain_kernel = true;
	if (is_accepted(attr, 0))
		return NULL;
	if (errno == ENOENT || errno == EOPNOTSUPP)
		return error_with_remedy(
			error_new(NULL, "this machine cannot sample that event"),
			"virtual machines often have no hardware counters; cpu-clock always works");
	return error_with_remedy(error_from_errno(NULL, "cannot open the event"), see_doctor);
}

struct error *perf_sampler_open(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                                bool *denied)
{
	*sampler = (struct perf_sampler){*attr};
	*denied = !rings_open(&sampler->rings, attr->sample_freq);
	if (!*denied)
		return settle_event(&sampler->attr);
	return error_with_remedy(errno == ENOMEM
	                                 ? error_new(NULL, "too little locked memory is left for perf events")
	                                 : error_from_errno(NULL, "perf events are denied"),
	                         see_doctor);
}

static struct error *open_events(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                                 int32_t tid, struct id_list *events)
{
	vector_each (ring, &sampler->rings) {
		int fd = perf_event_open(attr, tid, ring->cpu);
		if (fd < 0 && errno == ESRCH)
			return NULL;
		uint64_t id;
		if (fd >= 0)
			vector_push(events, fd);
		if (attr->sigtrap && !ioctl(fd, PERF_EVENT_IOC_ID, &id))
			int_map_set(&sampler->traps.event_ids, id, 1);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return error_with_remedy(
				error_from_errno(NULL, "cannot open a thread's event"),
				errno == EMFILE
					? "it takes a descriptor for each thread and processor: raise `ulimit -Hn`, or use --sampler timer"
					: see_doctor);
	}
	return NULL;
}

struct error *perf_sampler_follow_exec(struct perf_sampler *sampler, int32_t pid)
{
	struct perf_event_attr attr = sampler->attr;
	attr.disabled = attr.enable_on_exec = true;
	return open_events(sampler, &attr, pid, &sampler->events);
}

/* The id leads a sample, and ends any other record. */
static bool is_from_trap(const struct perf_sampler *sampler, const struct perf_record *record)
{
	uint64_t id;
	memcpy(&id,
	       record->bytes + (record->type == PERF_RECORD_SAMPLE ? PERF_RECORD_HEADER_SIZE
	                                                           : record->size - sizeof(id)),
	       sizeof(id));
	return int_map_get(&sampler->traps.event_ids, id);
}

static bool is_surplus(const struct perf_sampler *sampler, const struct perf_record *record)
{
	struct perf_sample sample;
	if (is_from_trap(sampler, record))
		return record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT;
	return sampler->traps.processes.count && record->type == PERF_RECORD_SAMPLE &&
	       perf_parse_sample(record, &sample) && traps_cover(&sampler->traps, record, &sample);
}

static void take_record(void *context, const struct perf_event_header *bytes)
{
	struct perf_sampler *sampler = context;
	struct perf_record record = recording_identify(sampler->recording, bytes);
	struct perf_task task;
	if (sampler->threads.count && record.type == PERF_RECORD_FORK && perf_parse_task(&record, &task) &&
	    is_from_trap(sampler, &record) == sampler->joins_with_traps)
		int_map_set(&sampler->threads, task.tid, 1);
	if (!is_surplus(sampler, &record))
		recording_add(sampler->recording, &record);
}

void perf_sampler_drain(struct perf_sampler *sampler)
{
	rings_drain(&sampler->rings, take_record, sampler);
	traps_forget_removed(&sampler->traps);
}

/* Threads are born meanwhile. One whose birth is reported has inherited the events, and must not get more. */
static struct error *join(struct perf_sampler *sampler, const struct perf_event_attr *attr, int32_t pid,
                          struct id_list *events)
{
	struct error *error = NULL;
	size_t opened = SIZE_MAX;
	sampler->joins_with_traps = attr->sigtrap;
	for (int pass = 0; pass < JOINING_PASSES && opened != events->count && !error; pass++) {
		CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
		opened = events->count;
		perf_sampler_drain(sampler);
		for (size_t i = 0; i < threads.count && !error; i++) {
			if (!int_map_get(&sampler->threads, threads.items[i]))
				error = open_events(sampler, attr, threads.items[i], events);
			int_map_set(&sampler->threads, threads.items[i], 1);
		}
	}
	int_map_free(&sampler->threads);
	return error;
}

struct error *perf_sampler_join(struct perf_sampler *sampler, int32_t pid)
{
	return join(sampler, &sampler->attr, pid, &sampler->events);
}

bool perf_sampler_can_trap(const struct perf_sampler *sampler, int32_t pid)
{
	struct perf_event_attr attr = trap_event(&sampler->attr);
	return is_accepted(&attr, pid);
}

struct error *perf_sampler_trap(struct perf_sampler *sampler, int32_t pid)
{
	struct perf_event_attr attr = trap_event(&sampler->attr);
	struct id_list events = {0};
	uint64_t from = clock_now();
	struct error *error = join(sampler, &attr, pid, &events);
	traps_add(&sampler->traps, pid, events, from);
	if (error)
		traps_remove(&sampler->traps, pid);
	return error;
}

/* A loss is reported in its ring only once there is room again, so the last one would go untold. */
void perf_sampler_finish(struct perf_sampler *sampler)
{
	uint64_t lost = 0, counts[2];
	vector_each (fd, &sampler->events) {
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
		if (read(*fd, counts, sizeof(counts)) == sizeof(counts))
			lost += counts[1];
	}
	vector_each (process, &sampler->traps.processes)
		traps_remove(&sampler->traps, process->pid);
	perf_sampler_drain(sampler);
	if (lost > sampler->recording->lost)
		recording_add_loss(sampler->recording, lost - sampler->recording->lost);
}

void perf_sampler_close(struct perf_sampler *sampler)
{
	vector_each (fd, &sampler->events)
		close(*fd);
	vector_free(&sampler->events);
	traps_free(&sampler->traps);
	rings_close(&sampler->rings);
}
