#include "convert/record/sample/perf_sampler.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "common/base/clock.h"
#include "convert/record/event.h"
#include "convert/record/store/made_records.h"
#include "convert/symbol/presentation.h"

#define LONGEST_USUAL_PASS (10 * MILLISECOND)

enum { JOINING_PASSES = 8 };

static const char see_doctor[] = "`jitstack doctor` tells how to allow more";

static struct error *settle_event(struct perf_event_attr *attr)
{
	long most = proc_setting("kernel/perf_event_max_sample_rate", LONG_MAX);
	if (attr->sample_freq > (uint64_t)most)
		return error_new(NULL, "the rate may be at most %ld Hz, by kernel.perf_event_max_sample_rate",
		                 most);
	/* Linux 6.0 and later count an event's lost samples. */
	attr->read_format = PERF_READ_HAS_LOST;
	if (!event_is_accepted(attr, 0) && errno == EINVAL)
		attr->read_format = 0;
	if (!event_is_accepted(attr, 0) && (errno == EACCES || errno == EPERM) && !attr->exclude_user)
		attr->exclude_kernel = attr->exclude_callchain_kernel = true;
	if (event_is_accepted(attr, 0))
		return NULL;
	if (errno == ENOENT || errno == EOPNOTSUPP)
		return error_with_remedy(
			error_new(NULL, "this machine cannot sample that event"),
			"virtual machines often have no hardware counters; cpu-clock always works");
	return error_with_remedy(error_from_errno(NULL, "cannot open the event"), see_doctor);
}

static void start(struct sampler *base, struct recording *recording)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	struct perf_event_attr sampling = event_without_tracking(&base->event.attr);
	sampler->ledger.recording = recording;
	sampler->ledger.sees_kernel = !sampling.exclude_kernel;
	if (sampler->ledger.period)
		fine_sampling_init(&sampler->fine, &sampling);
	signalled_init(&sampler->signalled, &sampling, &sampler->rings, &sampler->ledger);
}

static struct error *opening_error(int cause)
{
	return error_with_remedy(
		error_new(NULL, "cannot open a thread's event: %s", strerror(cause)),
		cause == EMFILE
			? "it takes descriptors for each thread and processor: raise `ulimit -Hn`, or use --sampler timer"
			: see_doctor);
}

static struct error *open_events(struct perf_sampler *sampler, const struct perf_event_attr *attr,
                                 int32_t tid)
{
	struct perf_event_attr tracking = event_for_tracking(attr), sampling = event_without_tracking(attr);
	return thread_events_open(&sampler->tracking, &tracking, tid, &sampler->rings) &&
	                       thread_events_open(&sampler->sampling, &sampling, tid, &sampler->rings)
	               ? NULL
	               : opening_error(errno);
}

static struct error *follow_exec(struct sampler *base, int32_t pid)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	struct perf_event_attr attr = sampler->base.event.attr;
	attr.disabled = attr.enable_on_exec = true;
	ledger_follow_command(&sampler->ledger, pid);
	return open_events(sampler, &attr, pid);
}

/* Measures how long threads run. The kernel writes a record in the context of the running thread, so the time
 * since that thread's previous record on the same processor is its CPU time. */
static void follow_run(struct perf_sampler *sampler, struct current_run *run,
                       const struct perf_record *record)
{
	struct task writer = record_writer(record);
	bool is_switch = record->type == PERF_RECORD_SWITCH;
	bool stops =
		is_switch ? record->misc & PERF_RECORD_MISC_SWITCH_OUT : record->type == PERF_RECORD_EXIT;
	if (writer.tid > 0 && writer.pid > 0) {
		bool goes_on = writer.tid == run->tid && record->time > run->since && (stops || !is_switch);
		uint64_t length = goes_on ? record->time - run->since : 0;
		if (!signalled_has_timers(&sampler->signalled, writer.pid))
			fine_sampling_note_run(&sampler->fine, writer.tid,
			                       ledger_age(&sampler->ledger, writer.tid), length);
		ledger_note_run(&sampler->ledger, writer.pid, writer.tid, record->time, length);
	}
	*run = (struct current_run){stops ? 0 : writer.tid, record->time};
}

static void take_sample(struct perf_sampler *sampler, const struct perf_record *record)
{
	struct perf_sample sample;
	perf_parse_sample(record, &sample);
	bool is_superseded = perf_agents_supersede(sampler, &sample);
	bool in_kernel = perf_record_mode(record) == PERF_RECORD_MISC_KERNEL;
	struct perf_record marked = *record;
	if (!signalled_own(&sampler->signalled, &sample))
		marked.misc |= SAMPLE_MISC_UNSIGNALLED;
	sampler->has_signalled |=
		!is_superseded && signalled_at(&sampler->signalled, sample.tid, sample.time);
	if (!is_superseded || (in_kernel && !ledger_has_timers(&sampler->ledger, sample.pid)))
		ledger_add_perf_sample(&sampler->ledger, &marked, &sample);
	else if (in_kernel)
		kernel_chains_note(&sampler->kernel_chains, &sample);
}

static void follow_task(struct perf_sampler *sampler, const struct perf_record *record)
{
	struct task task;
	if (!perf_parse_task(record, &task))
		return;
	if (task.tid == task.pid)
		int_map_set(&sampler->heirs, task.pid, record->type == PERF_RECORD_FORK);
	if (record->type == PERF_RECORD_EXIT) {
		fine_sampling_note_exit(&sampler->fine, task.tid);
		signalled_note_exit(&sampler->signalled, task.tid);
		ledger_note_exit(&sampler->ledger, task.tid, record->time);
		return;
	}
	if (sampler->joined_threads.count)
		int_map_set(&sampler->joined_threads, task.tid, 1);
	fine_sampling_note_fork(&sampler->fine, task.parent_tid, task.tid, record->time);
	signalled_note_fork(&sampler->signalled, &task);
}

static void take_record(void *context, size_t ring, const struct perf_event_header *bytes)
{
	struct perf_sampler *sampler = context;
	struct recording *recording = sampler->ledger.recording;
	struct perf_record record = recording_identify(recording, bytes);
	struct current_run *run = vector_slot(&sampler->runs, ring);
	if (record.type == PERF_RECORD_LOST) {
		sampler->lost_records += perf_parse_lost(&record);
		sampler->has_new_loss = true;
		run->tid = 0;
		return;
	}
	if (sampler->ledger.period)
		follow_run(sampler, run, &record);
	if (record.type == PERF_RECORD_FORK || record.type == PERF_RECORD_EXIT)
		follow_task(sampler, &record);
	if (record.type == PERF_RECORD_THROTTLE)
		ledger_note_throttle(&sampler->ledger, perf_record_tid(&record));
	/* The other reader records waits, which say all that a summary would. */
	if ((record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_EXIT) &&
	    !sampler->rings.other_reader)
		idle_summary_note(&sampler->idle, ring, &record);
	if (record.type == PERF_RECORD_SAMPLE)
		take_sample(sampler, &record);
	else if (record.type != PERF_RECORD_SWITCH)
		recording_add(recording, &record);
}

/* A ring counts lost records of all kinds. From Linux 6.0 on, each event also counts its own. */
static void report_lost_samples(struct perf_sampler *sampler)
{
	uint64_t lost = sampler->base.event.attr.read_format
	                        ? thread_events_lost(&sampler->sampling) + signalled_lost(&sampler->signalled)
	                        : sampler->lost_records;
	if (lost <= sampler->lost_samples)
		return;
	recording_add_loss(sampler->ledger.recording, lost - sampler->lost_samples);
	sampler->lost_samples = lost;
}

static void drain_once(struct perf_sampler *sampler)
{
	if (rings_drain(&sampler->rings, take_record, sampler) || sampler->has_new_loss) {
		report_lost_samples(sampler);
		ledger_note_loss(&sampler->ledger);
		fine_sampling_note_loss(&sampler->fine);
	}
	sampler->has_new_loss = false;
	fine_sampling_update(&sampler->fine, &sampler->rings);
	for (struct task task; sample_store_take_deep_thread(sampler->ledger.recording->store, &task);)
		signalled_add_thread(&sampler->signalled, task.pid, task.tid);
	signalled_update(&sampler->signalled);
	perf_agents_drain(sampler);
}

/* If we were stopped meanwhile, the ledger must not take what waits in the rings for missing. */
static void drain(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	uint64_t start = clock_now();
	sampler->has_signalled = false;
	drain_once(sampler);
	if (clock_now() - start > LONGEST_USUAL_PASS)
		drain_once(sampler);
	ledger_end_pass(&sampler->ledger);
	idle_summary_write(&sampler->idle, sampler->ledger.recording, false);
}

/* An event that sends a signal also wakes whoever waits for its ring, with each sample. So while such samples
 * come at a known rate, beside as many of the ordinary event's, we wait for a timer. */
static void watch(const struct sampler *base, struct poll_list *list)
{
	const struct perf_sampler *sampler = (const struct perf_sampler *)base;
	if (sampler->has_signalled && sampler->ledger.period && !sampler->fine.is_on &&
	    rings_set_alarm(&sampler->rings, sampler->ledger.period / 2))
		vector_push(list, (struct pollfd){sampler->rings.alarm, POLLIN});
	else
		vector_each (ring, &sampler->rings)
			vector_push(list, (struct pollfd){ring->fd, POLLIN});
}

/* New threads may start while events are being opened. A thread with a fork record has inherited the events,
 * and must not get a second set. */
static struct error *join(struct sampler *base, int32_t pid)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	struct error *error = NULL;
	size_t opened = SIZE_MAX;
	rings_drain(&sampler->rings, take_record, sampler);
	if (int_map_get(&sampler->heirs, pid))
		return NULL;
	thread_events_close_ended(&sampler->sampling);
	thread_events_close_ended(&sampler->tracking);
	for (int pass = 0; pass < JOINING_PASSES && opened != sampler->sampling.count && !error; pass++) {
		CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
		opened = sampler->sampling.count;
		rings_drain(&sampler->rings, take_record, sampler);
		for (size_t i = 0; i < threads.count && !error; i++) {
			if (!int_map_get(&sampler->joined_threads, threads.items[i]))
				error = open_events(sampler, &sampler->base.event.attr, threads.items[i]);
			int_map_set(&sampler->joined_threads, threads.items[i], 1);
		}
		if (!pass)
			fine_sampling_note_threads(&sampler->fine, &threads);
	}
	int_map_free(&sampler->joined_threads);
	if (error)
		return error;
	ledger_join(&sampler->ledger, pid);
	recording_add_process(sampler->ledger.recording, pid);
	return NULL;
}

static bool has_side_stack(const struct runtime *runtime)
{
	return runtime->side_stack;
}

static void warn_of_losses(const struct perf_sampler *sampler)
{
	struct warnings *warnings = sampler->ledger.recording->warnings;
	uint64_t others = thread_events_lost(&sampler->tracking);
	if (others)
		warnings_add(warnings,
		             "%" PRIu64
		             " records of context switches, threads or mappings were lost, so idle times and "
		             "some names may be missing",
		             others);
	if (sampler->signalled.failure) {
		AUTO_FREE char *text = error_into_text(opening_error(sampler->signalled.failure));
		AUTO_FREE char *languages = list_languages(has_side_stack);
		warnings_add(warnings, "some threads have no %s frames: %s", languages, text);
	}
}

static void close_events(struct perf_sampler *sampler)
{
	thread_events_close(&sampler->sampling);
	thread_events_close(&sampler->tracking);
	fine_sampling_stop(&sampler->fine);
	signalled_free(&sampler->signalled);
	perf_agents_free(sampler);
	rings_close(&sampler->rings);
}

static void finish(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	thread_events_enable(&sampler->sampling, false);
	thread_events_enable(&sampler->tracking, false);
	signalled_stop(&sampler->signalled);
	fine_sampling_stop(&sampler->fine);
	if (rings_drain(&sampler->rings, take_record, sampler))
		ledger_note_loss(&sampler->ledger);
	perf_agents_drain(sampler);
	/* The kernel writes a lost record only once the ring has room again, so the last loss would go
	 * unreported. */
	report_lost_samples(sampler);
	ledger_finish(&sampler->ledger);
	idle_summary_write(&sampler->idle, sampler->ledger.recording, true);
	warn_of_losses(sampler);
	close_events(sampler);
}

static void free_sampler(struct sampler *base)
{
	struct perf_sampler *sampler = (struct perf_sampler *)base;
	close_events(sampler);
	kernel_chains_free(&sampler->kernel_chains);
	ledger_free(&sampler->ledger);
	idle_summary_free(&sampler->idle);
	int_map_free(&sampler->heirs);
	vector_free(&sampler->runs);
	free(sampler);
}

static struct error *denial(void)
{
	return error_with_remedy(errno == ENOMEM
	                                 ? error_new(NULL, "too little locked memory is left for perf events")
	                                 : error_from_errno(NULL, "perf events are denied"),
	                         see_doctor);
}

struct error *perf_sampler_new(const struct recorded_event *event, struct sampler **result, bool *denied)
{
	static const struct sampler_ops ops = {start,
	                                       follow_exec,
	                                       join,
	                                       perf_agents_invite,
	                                       perf_agents_engage,
	                                       perf_agents_release,
	                                       watch,
	                                       drain,
	                                       finish,
	                                       free_sampler,
	                                       .signal_thread = perf_agents_signal_thread};
	struct perf_sampler *sampler = xcalloc(1, sizeof(*sampler));
	sampler->base = (struct sampler){&ops, *event, .rings = &sampler->rings};
	ledger_init(&sampler->ledger, event, true);
	*denied = !rings_open(&sampler->rings, event->attr.sample_freq);
	struct error *error = *denied ? denial() : settle_event(&sampler->base.event.attr);
	if (error)
		free_sampler(&sampler->base);
	else
		*result = &sampler->base;
	return error;
}
