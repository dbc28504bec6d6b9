#include "convert/profile/idle.h"

void idle_note_switch(struct idle_times *idle, const struct perf_record *record)
{
	uint32_t tid = perf_record_tid(record);
	uint64_t since = int_map_get(&idle->since, tid);
	bool stops = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (!stops && since && record->time > since)
		idle->ended_total += record->time - since;
	int_map_set(&idle->since, tid, stops ? record->time : 0);
}

uint64_t idle_total(const struct idle_times *idle)
{
	uint64_t total = idle->ended_total;
	for (size_t i = 0; i < idle->since.capacity; i++)
		if (idle->since.entries[i].value)
			total += idle->latest_time - idle->since.entries[i].value;
	return total;
}

void idle_times_free(struct idle_times *idle)
{
	int_map_free(&idle->since);
}
