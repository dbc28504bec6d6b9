#include "convert/read/perf/perf_record.h"

#include <sys/mman.h>

#include "common/base/clock.h"

enum { WORD = sizeof(uint64_t), BRANCH_ENTRY_SIZE = 3 * WORD };

static const uint8_t no_bytes[1];
#define EMPTY_CURSOR               \
	{                          \
		no_bytes, no_bytes \
	}

static struct cursor body_of(const struct perf_record *record)
{
	return cursor_over(record->bytes + PERF_RECORD_HEADER_SIZE, record->size - PERF_RECORD_HEADER_SIZE,
	                   record->swap);
}

static unsigned count_fields(uint64_t format, uint64_t fields)
{
	return __builtin_popcountll(format & fields);
}

/* A sample's identifying fields lead it; any other record has them at its end. */
static uint64_t word_at(const struct perf_record *record, unsigned words_before_in_sample,
                        unsigned words_after_in_others)
{
	struct cursor body = body_of(record);
	size_t from_end = (size_t)(words_after_in_others + 1) * WORD;
	cursor_take(&body, record->type == PERF_RECORD_SAMPLE ? (size_t)words_before_in_sample * WORD
	                                                      : cursor_left(&body) - from_end);
	return cursor_u64(&body);
}

/* perf gives all events of a recording the same place for the id, so the first event's layout serves. */
static const struct perf_event *find_event(const struct perf_record *record, const struct perf_header *header)
{
	const struct perf_event *first = header->events.items[0];
	uint64_t type = first->sample_type, id = 0;
	if (header->events.count == 1 || (record->type != PERF_RECORD_SAMPLE && !first->sample_id_all))
		return first;
	if (type & PERF_SAMPLE_IDENTIFIER)
		id = word_at(record, 0, 0);
	else if (type & PERF_SAMPLE_ID)
		id = word_at(record,
		             count_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		                                        PERF_SAMPLE_ADDR),
		             count_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	const struct perf_event *event = int_map_get_pointer(&header->events_by_id, id);
	return event ?: first;
}

void perf_record_identify(struct perf_record *record, const struct perf_header *header)
{
	record->time = 0;
	record->event =
		record->type < PERF_TOOL_FIRST && header->events.count ? find_event(record, header) : NULL;
	if (!record->event || (record->type != PERF_RECORD_SAMPLE && !record->event->sample_id_all))
		return;
	uint64_t type = record->event->sample_type;
	if (type & PERF_SAMPLE_TIME)
		record->time = word_at(
			record, count_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
			count_fields(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
		                                   PERF_SAMPLE_IDENTIFIER));
	if (record->time == UINT64_MAX)
		record->time = 0;
}

static uint64_t optional_word(struct cursor *body, bool present)
{
	return present ? cursor_u64(body) : 0;
}

static uint64_t implied_period(const struct perf_event *event)
{
	if (!event->by_frequency || !event->period_or_frequency)
		return MAX(event->period_or_frequency, 1);
	return perf_event_is_cpu_time(event) ? SECOND / event->period_or_frequency : 1;
}

static void skip_counter_values(struct cursor *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
	cursor_slice(body,
	             count_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING),
	             WORD);
	cursor_slice(body, count,
	             (size_t)WORD * (1 + count_fields(format, PERF_FORMAT_ID | PERF_READ_HAS_LOST)));
}

static void skip_branches(struct cursor *body, uint64_t format)
{
	uint64_t count = cursor_u64(body);
	optional_word(body, format & PERF_BRANCH_HAS_HW_INDEX);
	cursor_slice(body, count, BRANCH_ENTRY_SIZE + (format & PERF_BRANCH_HAS_COUNTERS ? WORD : 0));
}

static void parse_leading_fields(struct cursor *body, const struct perf_event *event,
                                 struct perf_sample *sample)
{
	uint64_t type = event->sample_type;
	sample->id = optional_word(body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = optional_word(body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = (int32_t)cursor_u32(body);
		sample->tid = (int32_t)cursor_u32(body);
	}
	sample->time = optional_word(body, type & PERF_SAMPLE_TIME);
	optional_word(body, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		sample->id = cursor_u64(body);
	sample->stream_id = optional_word(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = (int32_t)cursor_u32(body);
		cursor_u32(body);
	}
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(body) : implied_period(event);
	if (type & PERF_SAMPLE_READ)
		skip_counter_values(body, event->read_format);
}

static void parse_user_state(struct cursor *body, const struct perf_event *event, struct perf_sample *sample)
{
	sample->register_abi = optional_word(body, event->sample_type & PERF_SAMPLE_REGS_USER);
	if (sample->register_abi)
		sample->registers = cursor_slice(body, __builtin_popcountll(event->user_registers), WORD);
	uint64_t room = optional_word(body, event->sample_type & PERF_SAMPLE_STACK_USER);
	if (room) {
		struct cursor copy = cursor_slice(body, room, 1);
		uint64_t used = cursor_u64(body);
		sample->stack = cursor_slice(&copy, MIN(used, cursor_left(&copy)), 1);
	}
}

bool perf_parse_sample(const struct perf_record *record, struct perf_sample *sample)
{
	const struct perf_event *event = record->event;
	static const struct perf_sample blank = {.pid = -1,
	                                         .tid = -1,
	                                         .cpu = -1,
	                                         .callchain = EMPTY_CURSOR,
	                                         .raw = EMPTY_CURSOR,
	                                         .registers = EMPTY_CURSOR,
	                                         .stack = EMPTY_CURSOR};
	struct cursor body = body_of(record);
	*sample = blank;
	if (!event)
		return false;
	sample->ip_at = PERF_RECORD_HEADER_SIZE + (event->sample_type & PERF_SAMPLE_IDENTIFIER ? WORD : 0);
	parse_leading_fields(&body, event, sample);

	sample->callchain_span.start = body.at - record->bytes;
	if (event->sample_type & PERF_SAMPLE_CALLCHAIN)
		sample->callchain = cursor_slice(&body, cursor_u64(&body), WORD);
	sample->callchain_span.end = body.at - record->bytes;
	if (event->sample_type & PERF_SAMPLE_RAW)
		sample->raw = cursor_slice(&body, cursor_u32(&body), 1);
	if (event->sample_type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, event->branch_sample_type);

	sample->user_state_span.start = body.at - record->bytes;
	parse_user_state(&body, event, sample);
	sample->user_state_span.end = body.at - record->bytes;
	return !body.failed;
}

struct perf_span perf_record_unused(const struct perf_record *record)
{
	struct perf_sample sample;
	if (record->type != PERF_RECORD_SAMPLE || !record->event->stack_copy_size ||
	    !perf_parse_sample(record, &sample) || !cursor_left(&sample.stack))
		return (struct perf_span){0, 0};
	return (struct perf_span){sample.stack.end - record->bytes, sample.user_state_span.end - WORD};
}

static void parse_file_identity(struct cursor *body, uint16_t misc, struct mapped_region *mapping)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(body);
		cursor_take(body, 3);
		cursor_copy(body, mapping->build_id.bytes, BUILD_ID_MOST_BYTES);
		mapping->build_id.size = MIN(size, BUILD_ID_MOST_BYTES);
		return;
	}
	mapping->major = cursor_u32(body);
	mapping->minor = cursor_u32(body);
	mapping->inode = cursor_u64(body);
	mapping->generation = cursor_u64(body);
}

bool perf_parse_mapping(const struct perf_record *record, struct mapped_region *mapping)
{
	struct cursor body = body_of(record);
	*mapping = (struct mapped_region){.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA)};
	mapping->pid = (int32_t)cursor_u32(&body);
	cursor_u32(&body);
	mapping->start = cursor_u64(&body);
	mapping->size = cursor_u64(&body);
	mapping->file_offset = cursor_u64(&body);
	if (record->type == PERF_RECORD_MMAP2) {
		parse_file_identity(&body, record->misc, mapping);
		cursor_u32(&body);
		mapping->shared = cursor_u32(&body) & MAP_SHARED;
	}
	mapping->path = cursor_string(&body);
	return !body.failed;
}

bool perf_parse_task(const struct perf_record *record, struct task *task)
{
	struct cursor body = body_of(record);
	*task = (struct task){.pid = (int32_t)cursor_u32(&body), .name = ""};
	if (record->type == PERF_RECORD_COMM) {
		task->tid = (int32_t)cursor_u32(&body);
		task->name = cursor_string(&body);
	} else {
		task->parent_pid = (int32_t)cursor_u32(&body);
		task->tid = (int32_t)cursor_u32(&body);
		task->parent_tid = (int32_t)cursor_u32(&body);
	}
	return !body.failed;
}

uint64_t perf_parse_lost(const struct perf_record *record)
{
	struct cursor body = body_of(record);
	optional_word(&body, record->type == PERF_RECORD_LOST);
	return cursor_u64(&body);
}

int32_t perf_record_tid(const struct perf_record *record)
{
	if (!record->event || !record->event->sample_id_all ||
	    !(record->event->sample_type & PERF_SAMPLE_TID))
		return -1;
	struct cursor body = body_of(record);
	size_t words_after = count_fields(record->event->sample_type,
	                                  PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
	                                          PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
	cursor_take(&body, cursor_left(&body) - words_after * WORD - sizeof(int32_t));
	int32_t tid = (int32_t)cursor_u32(&body);
	return body.failed ? -1 : tid;
}
