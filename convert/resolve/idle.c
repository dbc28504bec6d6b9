#include "convert/resolve/idle.h"

void idle_note_switch(struct idle_times *idle, const struct source_record *record)
{
	uint32_t tid = record->task.tid;
	uint64_t since = int_map_get(&idle->since, tid);
	bool stops = record->kind == RECORD_SWITCH_OUT;
	if (!stops && since && record->time > since) {
		idle->ended_total += record->time - since;
		if (idle->keeps_periods)
			vector_push(&idle->ended, (struct idle_period){since, record->time, tid});
	}
	int_map_set(&idle->since, tid, stops ? record->time : 0);
}

static void each_open_period(const struct idle_times *idle,
                             void (*visit)(void *context, struct idle_period period), void *context)
{
	for (size_t i = 0; i < idle->since.capacity; i++) {
		struct int_map_entry open = idle->since.entries[i];
		if (open.value)
			visit(context, (struct idle_period){open.value, idle->latest_time, open.key});
	}
}

static void add_length(void *total, struct idle_period period)
{
	*(uint64_t *)total += period.end - period.start;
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
	vector_free(&idle->ended);
}
