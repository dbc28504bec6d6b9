#include "convert/record/sample/idle_summary.h"

#include "common/base/clock.h"
#include "convert/read/perf/perf_encoding.h"
#include "convert/record/store/made_records.h"

#define SHORTEST_INTERVAL (40 * MILLISECOND)
#define INTERVAL_FOR_EACH_THREAD (5 * MILLISECOND)

struct running_thread {
	int32_t pid, tid; /* 0 if there is none */
	uint64_t since;
};

struct summed_runs {
	struct running_thread thread;
	uint64_t end, cpu_time;
	bool has_ended;
};

static struct summed_runs *add_run(struct idle_summary *summary, struct running_thread run, uint64_t end)
{
	struct summed_runs *runs = int_map_get_pointer(&summary->threads, run.tid);
	if (!runs)
		int_map_set_pointer(&summary->threads, run.tid,
		                    runs = xmemdup(&(struct summed_runs){run}, sizeof(*runs)));
	runs->thread.since = MIN(runs->thread.since, run.since);
	runs->end = MAX(runs->end, MAX(end, run.since));
	runs->cpu_time += end - MIN(run.since, end);
	return runs;
}

void idle_summary_note(struct idle_summary *summary, size_t ring, const struct perf_record *record)
{
	struct running_thread *running = vector_slot(&summary->running, ring);
	struct task writer = record_writer(record);
	struct running_thread now = {writer.pid, writer.tid, record->time};
	bool stops = record->type == PERF_RECORD_EXIT || (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	if (stops && now.tid > 0)
		add_run(summary, running->tid == now.tid ? *running : now, record->time)->has_ended |=
			record->type == PERF_RECORD_EXIT;
	*running = stops || now.tid <= 0 ? (struct running_thread){0} : now;
}

/* It is a switch record with a body, which perf passes over. */
static void write_record(struct idle_summary *summary, const struct summed_runs *runs,
                         struct recording *recording)
{
	struct buffer *out = &summary->record;
	uint64_t length = runs->end - runs->thread.since;
	out->size = 0;
	size_t start =
		perf_record_begin(out, PERF_RECORD_SWITCH, runs->has_ended ? 0 : PERF_RECORD_MISC_SWITCH_OUT);
	buffer_put_u64(out, runs->thread.since);
	buffer_put_u64(out, length);
	buffer_put_u64(out, length - MIN(runs->cpu_time, length));
	buffer_put_u32(out, runs->thread.pid);
	buffer_put_u32(out, runs->thread.tid);
	buffer_put_u64(out, summary->since);
	buffer_put_u64(out, ANY_EVENT);
	perf_record_end(out, start);
	if (out->failed)
		alloc_fail();
	struct perf_record record = recording_identify(recording, (const void *)out->data);
	recording_add(recording, &record);
}

void idle_summary_write(struct idle_summary *summary, struct recording *recording, bool is_last)
{
	uint64_t now = clock_now();
	if (!is_last &&
	    now < summary->since + MAX(SHORTEST_INTERVAL, summary->threads.count * INTERVAL_FOR_EACH_THREAD))
		return;
	summary->since = now;
	vector_each (running, &summary->running) {
		if (running->tid)
			add_run(summary, *running, now);
		running->since = now;
	}
	int_map_each (struct summed_runs, runs, &summary->threads)
		write_record(summary, runs, recording);
	int_map_free_pointers(&summary->threads, free);
}

void idle_summary_free(struct idle_summary *summary)
{
	vector_free(&summary->running);
	int_map_free_pointers(&summary->threads, free);
	buffer_free(&summary->record);
}
