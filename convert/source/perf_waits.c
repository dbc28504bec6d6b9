#include "convert/source/perf_waits.h"

#include "common/base/text.h"
#include "common/control/sample_pool.h"

/* What `perf record --off-cpu` sums up by stack comes at the end, with times from this one on. */
#define TIME_OF_SUMS (UINT64_MAX << 32)

static bool is_software(const struct perf_event *event, uint64_t config)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static bool has_switch_records(const struct perf_header *header)
{
	vector_each (event, &header->events)
		if ((*event)->has_switch_records)
			return true;
	return false;
}

/* `jitstack record -e context-switches` counts them. The size of its copies tells it even without a header.
 */
static bool is_taken_at_switches(const struct perf_event *event)
{
	return text_after(event->name, "sched:sched_switch") ||
	       (is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
	        event->stack_copy_size != SAMPLE_STACK_LIMIT);
}

enum wait_encoding perf_wait_encoding(const struct perf_header *header, const struct perf_event *event)
{
	if (text_equal(event->name, RUNNING_STACKS_EVENT))
		return WAITS_RUNNING_STACKS;
	if (is_software(event, PERF_COUNT_SW_DUMMY) && text_equal(event->name, OFF_CPU_EVENT))
		return WAITS_IN_SLOTS;
	if (is_software(event, PERF_COUNT_SW_BPF_OUTPUT) && text_after(event->name, "offcpu-time"))
		return event->sample_type & PERF_SAMPLE_RAW ? WAITS_BY_BPF_AS_RAW_DATA : WAITS_BY_BPF;
	return is_taken_at_switches(event) && has_switch_records(header) ? WAITS_AT_SWITCHES : WAITS_NONE;
}

/* From perf 6.16 on, the sample is of the thread that ran last, and the wait is in its raw data. */
void perf_wait_unpack(enum wait_encoding encoding, struct perf_sample *fields)
{
	if (encoding != WAITS_BY_BPF_AS_RAW_DATA)
		return;
	struct cursor raw = fields->raw;
	fields->pid = (int32_t)cursor_u32(&raw);
	fields->tid = (int32_t)cursor_u32(&raw);
	fields->period = cursor_u64(&raw);
	fields->callchain = cursor_slice(&raw, cursor_u64(&raw), sizeof(uint64_t));
	fields->ip = 0;
}

/* The kernel tells few registers of a blocked thread, and the others are stored as 0. */
static void translate_slots(struct raw_sample *sample)
{
	sample->wait = wait_fields_read(sample->fields);
	if (!(sample->wait.flags & WAIT_FIELDS_ARE_OF_STACK))
		raw_sample_make_wait(sample, sample->wait);
	for (unsigned number = 0; sample->architecture && number < REGISTER_LIMIT; number++)
		if (!registers_get(&sample->registers, number))
			registers_forget(&sample->registers, number);
}

void perf_wait_translate(struct perf_translator *translator, enum wait_encoding encoding)
{
	struct source_record *record = &translator->record;
	struct raw_sample *sample = &record->sample;
	if (encoding == WAITS_IN_SLOTS) {
		translate_slots(sample);
	} else if (encoding == WAITS_RUNNING_STACKS || encoding == WAITS_AT_SWITCHES) {
		sample->wait = (struct wait_fields){.slot = encoding == WAITS_AT_SWITCHES ? SLOT_FIRST
		                                                                          : SLOT_RUNNING,
		                                    WAIT_FIELDS_ARE_OF_STACK};
	} else if (record->time >= TIME_OF_SUMS) {
		sample->wait = (struct wait_fields){.slot = SLOT_OWN};
		record->time = translator->latest_time;
	} else {
		sample->wait =
			(struct wait_fields){record->time - MIN(sample->weight, record->time), SLOT_OWN};
	}
}
