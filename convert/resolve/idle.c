#include "convert/resolve/idle.h"

#include "common/base/clock.h"

/* Less than this is mostly a program's start. */
#define SHORTEST_JUDGED_RECORDING SECOND

struct sampled_thread {
	uint64_t start, end, cpu_time;
	bool has_managed_frames;
};

static void add_period(struct idle_times *idle, struct idle_period period)
{
	idle->ended_total += period.idle;
	if (idle->keeps_periods && period.idle)
		vector_push(&idle->ended, period);
}

static void note_switch_in(struct idle_times *idle, uint32_t tid, uint64_t time)
{
	uint64_t since = int_map_get(&idle->since, tid);
	if (since && time > since)
		add_period(idle, (struct idle_period){since, time, tid, time - since});
	int_map_set(&idle->since, tid, 0);
}

static void note_summary(struct idle_times *idle, struct summed_switches switches)
{
	note_switch_in(idle, switches.tid, switches.start);
	add_period(idle, (struct idle_period){switches.start, switches.end, switches.tid, switches.idle});
	int_map_set(&idle->since, (uint32_t)switches.tid, switches.has_ended ? 0 : switches.end);
	idle->latest_time = MAX(idle->latest_time, switches.end);
}

void idle_note_record(struct idle_times *idle, const struct source_record *record)
{
	idle->first_time = idle->first_time ?: record->time;
	idle->latest_time = MAX(idle->latest_time, record->time);
	if (record->kind == RECORD_SAMPLE)
		idle->has_waits |= record->sample.event->kind == EVENT_OFF_CPU;
	else if (record->kind == RECORD_SWITCH_IN)
		note_switch_in(idle, record->task.tid, record->time);
	else if (record->kind == RECORD_SWITCH_OUT)
		int_map_set(&idle->since, (uint32_t)record->task.tid, record->time);
	else if (record->kind == RECORD_SUMMED_SWITCHES)
		note_summary(idle, record->switches);
}

void idle_note_sample(struct idle_times *idle, int32_t tid, uint64_t time, uint64_t weight,
                      bool has_managed_frames)
{
	struct sampled_thread *thread = int_map_get_pointer(&idle->sampled_threads, tid);
	if (!thread)
		int_map_set_pointer(&idle->sampled_threads, tid,
		                    thread = xmemdup(&(struct sampled_thread){time - MIN(weight, time)},
		                                     sizeof(*thread)));
	thread->end = MAX(thread->end, time);
	thread->cpu_time += weight;
	thread->has_managed_frames |= has_managed_frames;
	idle->has_managed_frames |= has_managed_frames;
}

/* Every VM has idle threads of its own, so only those that ran managed code count, each by its CPU time. */
bool idle_outweighs_running(const struct idle_times *idle)
{
	uint64_t duration = idle->latest_time - idle->first_time, cpu_time = 0, in_waiting_threads = 0;
	if (idle->has_waits || duration < SHORTEST_JUDGED_RECORDING ||
	    !(idle->sampled_threads.count || idle_total(idle)))
		return false;
	int_map_each (struct sampled_thread, thread, &idle->sampled_threads) {
		if (thread->has_managed_frames != idle->has_managed_frames)
			continue;
		cpu_time += thread->cpu_time;
		in_waiting_threads +=
			thread->cpu_time < (thread->end - thread->start) / 2 ? thread->cpu_time : 0;
	}
	return cpu_time < duration / 2 || in_waiting_threads > cpu_time / 2;
}

static void each_open_period(const struct idle_times *idle,
                             void (*visit)(void *context, struct idle_period period), void *context)
{
	for (size_t i = 0; i < idle->since.capacity; i++) {
		struct int_map_entry open = idle->since.entries[i];
		if (open.value)
			visit(context, (struct idle_period){open.value, idle->latest_time, open.key,
			                                    idle->latest_time - open.value});
	}
}

static void add_length(void *total, struct idle_period period)
{
	*(uint64_t *)total += period.idle;
}

uint64_t idle_total(const struct idle_times *idle)
{
	uint64_t total = idle->ended_total;
	each_open_period(idle, add_length, &total);
	return total;
}

void idle_each_period(const struct idle_times *idle, void (*visit)(void *context, struct idle_period period),
                      void *context)
{
	vector_each (period, &idle->ended)
		visit(context, *period);
	each_open_period(idle, visit, context);
}

void idle_times_free(struct idle_times *idle)
{
	int_map_free(&idle->since);
	int_map_free_pointers(&idle->sampled_threads, free);
	vector_free(&idle->ended);
}
