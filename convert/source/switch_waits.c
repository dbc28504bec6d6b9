#include "convert/source/switch_waits.h"

struct switched_thread {
	const struct sampled_event *event;
	int32_t pid, tid;
	bool has_stack;          /* of its latest switch */
	struct wait_fields wait; /* whose start is 0 while it runs */
};

static const struct source_record *end_wait(struct switch_waits *waits, struct switched_thread *thread,
                                            uint64_t time)
{
	waits->record = (struct source_record){
		RECORD_SAMPLE, time,
		.sample = {thread->event, thread->pid, thread->tid, -1, time - thread->wait.start}};
	raw_sample_make_wait(&waits->record.sample, thread->wait);
	thread->wait.start = 0;
	return &waits->record;
}

/* A recording of whole processors has their idle tasks too, as thread 0. */
static void note_stack(struct switch_waits *waits, const struct raw_sample *sample)
{
	struct switched_thread *thread = int_map_get_pointer(&waits->threads, sample->tid);
	if (sample->tid <= 0)
		return;
	if (!thread)
		int_map_set_pointer(&waits->threads, sample->tid,
		                    thread = xmemdup(&(struct switched_thread){0}, sizeof(*thread)));
	*thread = (struct switched_thread){sample->event, sample->pid, sample->tid, true};
}

const struct source_record *switch_waits_follow(struct switch_waits *waits, const struct perf_record *record,
                                                const struct source_record *translated)
{
	bool is_switch = record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (translated->kind == RECORD_SAMPLE && translated->sample.event->waits == WAITS_AT_SWITCHES)
		note_stack(waits, &translated->sample);
	if (!waits->threads.count || !(is_switch || translated->kind == RECORD_EXIT))
		return translated;
	int32_t tid = is_switch ? perf_record_tid(record) : translated->task.tid;
	struct switched_thread *thread = int_map_get_pointer(&waits->threads, tid);
	if (!thread)
		return translated;
	if (!is_switch) {
		free(thread);
		int_map_set(&waits->threads, tid, 0);
		return translated;
	}
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		thread->wait = (struct wait_fields){
			record->time, thread->has_stack ? SLOT_FIRST : SLOT_NONE,
			record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? WAIT_IS_FOR_PROCESSOR : 0};
	else if (thread->wait.start && thread->wait.start < record->time)
		return end_wait(waits, thread, record->time);
	thread->has_stack = false;
	waits->record = (struct source_record){RECORD_OTHER, record->time};
	return &waits->record;
}

const struct source_record *switch_waits_finish(struct switch_waits *waits, uint64_t end)
{
	while (waits->finished < waits->threads.capacity) {
		struct switched_thread *thread =
			(void *)(uintptr_t)waits->threads.entries[waits->finished++].value;
		if (thread && thread->wait.start && thread->wait.start < end)
			return end_wait(waits, thread, end);
	}
	return NULL;
}

void switch_waits_free(struct switch_waits *waits)
{
	int_map_free_pointers(&waits->threads, free);
}
