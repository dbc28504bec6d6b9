#include "convert/source/perf_translation.h"

#include "common/base/range_map.h"
#include "convert/read/perf/stack_marks.h"
#include "convert/source/perf_waits.h"

/* The kernel shortens a copy to keep its record under 64 KB, by at most the size of the other fields. */
enum { LONGEST_OTHER_FIELDS = 4096 };

struct translated_event {
	struct sampled_event event;
	const struct architecture *architecture;
	char name[];
};

const struct architecture *perf_unwound_architecture(const struct perf_header *header,
                                                     const struct perf_event *event)
{
	const uint64_t needed = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if ((event->sample_type & needed) != needed || header->swap)
		return NULL;
	return architecture_of_perf_registers(header->provenance.machine ?: "", event->user_registers);
}

/* The events that jitstack measures itself are stored as perf's dummy event, under their own names. */
static enum event_kind kind_of_event(const struct perf_event *event)
{
	if (event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY)
		return event_kind_by_name(event->name);
	return perf_event_is_cpu_time(event) ? EVENT_CPU_TIME : EVENT_COUNTER;
}

/* A pipe tells an event's name and the architecture after the event itself, but before its first sample. */
static const struct translated_event *translate_event(struct perf_translator *translator,
                                                      const struct perf_event *event)
{
	struct translated_event *known = int_map_get_pointer(&translator->events, (uintptr_t)event);
	if (known)
		return known;
	size_t name_size = strlen(event->name) + 1;
	known = xcalloc(1, sizeof(*known) + name_size);
	memcpy(known->name, event->name, name_size);
	known->event = (struct sampled_event){known->name, kind_of_event(event), event->stack_copy_size};
	known->event.waits = perf_wait_encoding(translator->header, event);
	if (known->event.waits) {
		known->event.name = OFF_CPU_EVENT;
		known->event.kind = EVENT_OFF_CPU;
	}
	known->architecture = perf_unwound_architecture(translator->header, event);
	int_map_set_pointer(&translator->events, (uintptr_t)event, known);
	return known;
}

static enum address_kind kind_in_mode(unsigned mode)
{
	if (mode == PERF_RECORD_MISC_KERNEL)
		return ADDRESS_KERNEL;
	return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN ? ADDRESS_USER
	                                                                                 : ADDRESS_FOREIGN;
}

static enum address_kind kind_in_context(uint64_t context)
{
	if (context == PERF_CONTEXT_KERNEL)
		return ADDRESS_KERNEL;
	return context == PERF_CONTEXT_USER ? ADDRESS_USER : ADDRESS_FOREIGN;
}

/* Each context's first address is where it was interrupted; the others are return addresses. */
static void translate_callchain(struct perf_translator *translator, struct raw_sample *sample)
{
	struct cursor chain = translator->fields.callchain;
	size_t words = cursor_left(&chain) / sizeof(uint64_t), length = 0;
	vector_reserve(&translator->callchain, words);
	struct chain_entry *entries = translator->callchain.items;
	enum address_kind kind = sample->top.kind;
	for (bool is_caller = false; cursor_left(&chain) >= sizeof(uint64_t);) {
		uint64_t word = cursor_u64(&chain);
		if (word >= (uint64_t)PERF_CONTEXT_MAX) {
			if (word == PERF_CALLCHAIN_USER_DEFERRED)
				break;
			kind = kind_in_context(word);
			is_caller = false;
		} else if (stack_mark_at(word) != MARK_COUNT) {
			entries[length++] = (struct chain_entry){word, ADDRESS_MARK};
		} else if (word) {
			entries[length++] = (struct chain_entry){word, kind, is_caller};
			is_caller = true;
		}
	}
	sample->has_callchain = words;
	sample->callchain = entries;
	sample->callchain_length = length;
}

/* The members are set one by one, since clearing the registers of every sample would take longer. */
static void translate_sample(struct perf_translator *translator, const struct perf_record *record,
                             struct raw_sample *sample)
{
	const struct translated_event *event = translate_event(translator, record->event);
	struct perf_sample *fields = &translator->fields;
	sample->is_malformed = !perf_parse_sample(record, fields);
	if (event->event.waits)
		perf_wait_unpack(event->event.waits, fields);
	sample->event = &event->event;
	sample->pid = fields->pid;
	sample->tid = fields->tid;
	sample->cpu = fields->cpu;
	sample->weight = fields->period;
	sample->is_unsignalled = record->misc & SAMPLE_MISC_UNSIGNALLED;
	sample->fields = fields->raw;
	sample->top = (struct chain_entry){fields->ip, kind_in_mode(perf_record_mode(record))};
	translate_callchain(translator, sample);

	sample->architecture = fields->register_abi == PERF_SAMPLE_REGS_ABI_64 ? event->architecture : NULL;
	if (sample->architecture)
		sample->registers = registers_from_perf(sample->architecture, record->event->user_registers,
		                                        fields->registers);
	sample->stack = fields->stack.at;
	sample->stack_size = cursor_left(&fields->stack);
	sample->stack_is_full = sample->stack_size >= event->event.stack_copy_size ||
	                        sample->stack_size + LONGEST_OTHER_FIELDS >= PERF_RECORD_SIZE_LIMIT;
	if (event->event.waits)
		perf_wait_translate(translator, event->event.waits);
}

/* The kernel's switch records have no body, and at most six words that identify them. jitstack's summaries
 * have three of each. */
static enum record_kind translate_switch(const struct perf_record *record, struct source_record *out)
{
	enum {
		SUMMARY_SIZE = PERF_RECORD_HEADER_SIZE + 6 * sizeof(uint64_t),
		OTHER_IDENTITY = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU
	};
	bool stops = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	if (record->size != SUMMARY_SIZE || !record->event || (record->event->sample_type & OTHER_IDENTITY)) {
		out->task = (struct task){.pid = -1, .tid = perf_record_tid(record)};
		return stops ? RECORD_SWITCH_OUT : RECORD_SWITCH_IN;
	}
	struct cursor body = cursor_over(record->bytes + PERF_RECORD_HEADER_SIZE,
	                                 record->size - PERF_RECORD_HEADER_SIZE, record->swap);
	uint64_t start = cursor_u64(&body), end = range_end(start, cursor_u64(&body)),
		 idle = cursor_u64(&body);
	out->switches =
		(struct summed_switches){perf_record_tid(record), start, end, MIN(idle, end - start), !stops};
	return RECORD_SUMMED_SWITCHES;
}

static enum record_kind kind_of_task_record(const struct perf_record *record)
{
	if (record->type == PERF_RECORD_FORK)
		return record->misc & PERF_RECORD_MISC_FORK_EXEC ? RECORD_EXISTING_TASK : RECORD_FORK;
	if (record->type == PERF_RECORD_COMM)
		return record->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
	return RECORD_EXIT;
}

static enum record_kind translate_body(struct perf_translator *translator, const struct perf_record *record)
{
	struct source_record *out = &translator->record;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		translate_sample(translator, record, &out->sample);
		return RECORD_SAMPLE;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!perf_parse_mapping(record, &out->mapping))
			return RECORD_OTHER;
		return perf_record_mode(record) == PERF_RECORD_MISC_KERNEL ? RECORD_KERNEL_MAPPING
		                                                           : RECORD_MAPPING;
	case PERF_RECORD_FORK:
	case PERF_RECORD_COMM:
	case PERF_RECORD_EXIT:
		return perf_parse_task(record, &out->task) ? kind_of_task_record(record) : RECORD_OTHER;
	case PERF_RECORD_SWITCH:
		return translate_switch(record, out);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		out->lost = perf_parse_lost(record);
		return record->type == PERF_RECORD_LOST ? RECORD_LOST_RECORDS : RECORD_LOST_SAMPLES;
	default:
		return RECORD_OTHER;
	}
}

const struct source_record *perf_translate(struct perf_translator *translator,
                                           const struct perf_record *record)
{
	translator->record.time = record->time;
	translator->record.kind = translate_body(translator, record);
	translator->latest_time = MAX(translator->latest_time, translator->record.time);
	return &translator->record;
}

void perf_translator_free(struct perf_translator *translator)
{
	int_map_free_pointers(&translator->events, free);
	vector_free(&translator->callchain);
}
