#include "convert/read/perf/perf_header.h"

#include <inttypes.h>
#include <time.h>

#include "common/base/text.h"
#include "common/control/sample_pool.h"

enum { SECTION_SIZE_LIMIT = 256 << 20, FEATURE_WORDS = PERF_FEATURE_COUNT / 64 };

struct section {
	uint64_t offset, size;
};

/* The name that perf would give, for a recording that lost its own. */
static char *default_event_name(const struct perf_event *event)
{
	static const char *const hardware[] = {"cycles",       "instructions", "cache-references",
	                                       "cache-misses", "branches",     "branch-misses",
	                                       "bus-cycles"};
	static const char *const software[] = {"cpu-clock",        "task-clock",     "page-faults",
	                                       "context-switches", "cpu-migrations", "minor-faults",
	                                       "major-faults"};
	if (event->type == PERF_TYPE_HARDWARE && event->config < ARRAY_SIZE(hardware))
		return xstrdup(hardware[event->config]);
	if (event->type == PERF_TYPE_SOFTWARE && event->config < ARRAY_SIZE(software))
		return xstrdup(software[event->config]);
	return xformat("event-%" PRIu32 "-0x%" PRIx64, event->type, event->config);
}

/* The flags are C bit-fields, which a big-endian machine fills from the top. */
static bool has_flag(uint64_t flags, unsigned bit, bool swap)
{
	bool big_endian = swap == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	return flags >> (big_endian ? 63 - bit : bit) & 1;
}

/* An older attr is shorter, and the cursor reads the fields that it lacks as 0, as the kernel does. */
static void add_event(struct perf_header *header, struct cursor attr, struct cursor ids)
{
	struct perf_event *event = xcalloc(1, sizeof(*event));
	buffer_put(&event->attr, attr.at, cursor_left(&attr));
	event->type = cursor_u32(&attr);
	cursor_u32(&attr);
	event->config = cursor_u64(&attr);
	event->period_or_frequency = cursor_u64(&attr);
	event->sample_type = cursor_u64(&attr);
	event->read_format = cursor_u64(&attr);
	uint64_t flags = cursor_u64(&attr);
	cursor_take(&attr, offsetof(struct perf_event_attr, config1) -
	                           offsetof(struct perf_event_attr, wakeup_events));
	uint64_t config1 = cursor_u64(&attr), config2 = cursor_u64(&attr);
	event->branch_sample_type = cursor_u64(&attr);
	event->user_registers = cursor_u64(&attr);
	event->stack_copy_size = cursor_u32(&attr);
	if (config1 == PERF_CONFIG1_IS_UNWOUND) {
		header->provenance.stacks_id = config2;
		event->stack_copy_size = SAMPLE_STACK_LIMIT; /* of the copies that there were */
	}
	event->monotonic_clock =
		cursor_u32(&attr) == CLOCK_MONOTONIC && has_flag(flags, PERF_FLAG_USE_CLOCKID, header->swap);
	event->by_frequency = has_flag(flags, PERF_FLAG_FREQ, header->swap);
	event->sample_id_all = has_flag(flags, PERF_FLAG_SAMPLE_ID_ALL, header->swap);
	event->defers_callchains = has_flag(flags, PERF_FLAG_DEFER_CALLCHAIN, header->swap);
	event->has_switch_records = has_flag(flags, PERF_FLAG_CONTEXT_SWITCH, header->swap);
	event->name = default_event_name(event);
	while (cursor_left(&ids) >= sizeof(uint64_t)) {
		vector_push(&event->ids, cursor_u64(&ids));
		int_map_set_pointer(&header->events_by_id, *vector_last(&event->ids), event);
	}
	header->provenance.has_other_clock |=
		!event->monotonic_clock || !(event->sample_type & PERF_SAMPLE_TIME);
	vector_push(&header->events, event);
}

void perf_event_rename(struct perf_event *event, const char *name)
{
	if (!event || !*name)
		return;
	free(event->name);
	event->name = xstrdup(name);
}

static const char *sized_string(struct cursor *cursor)
{
	struct cursor text = cursor_slice(cursor, cursor_u32(cursor), 1);
	return cursor_string(&text);
}

static void read_event_names(struct perf_header *header, struct cursor feature)
{
	uint32_t count = cursor_u32(&feature), attr_size = cursor_u32(&feature);
	for (uint32_t i = 0; i < count && !feature.failed; i++) {
		cursor_take(&feature, attr_size);
		uint32_t id_count = cursor_u32(&feature);
		const char *name = sized_string(&feature);
		struct cursor ids = cursor_slice(&feature, id_count, sizeof(uint64_t));
		struct perf_event *event =
			id_count ? int_map_get_pointer(&header->events_by_id, cursor_u64(&ids)) : NULL;
		perf_event_rename(event || i >= header->events.count ? event : header->events.items[i], name);
	}
}

static void read_build_ids(struct perf_header *header, struct cursor records)
{
	while (cursor_left(&records)) {
		cursor_u32(&records);
		uint16_t misc = cursor_u16(&records), size = cursor_u16(&records);
		struct cursor body = cursor_slice(&records, (uint16_t)(size - PERF_RECORD_HEADER_SIZE), 1);
		struct build_id id;
		cursor_u32(&body);
		cursor_copy(&body, id.bytes, sizeof(id.bytes));
		uint8_t stated_size = cursor_u8(&body);
		id.size = misc & PERF_MISC_BUILD_ID_HAS_SIZE ? MIN(stated_size, sizeof(id.bytes))
		                                             : sizeof(id.bytes);
		cursor_take(&body, PERF_BUILD_ID_FIELD_SIZE - sizeof(id.bytes) - 1);
		provenance_add_build_id(&header->provenance, cursor_string(&body), id);
	}
}

static void read_clock_data(struct run_facts *run, struct cursor feature)
{
	uint32_t version = cursor_u32(&feature);
	cursor_u32(&feature); /* the clock's id */
	uint64_t wall_time = cursor_u64(&feature), clock_time = cursor_u64(&feature);
	if (version == PERF_CLOCK_DATA_VERSION && !feature.failed)
		run->wall_clock_offset = (int64_t)(wall_time - clock_time);
}

static void read_extent(struct run_facts *run, const char *version)
{
	const char *name = text_after(version, RECORDER_VERSION_PREFIX);
	for (enum run_extent extent = 0; name && extent < RUN_EXTENT_COUNT; extent++)
		if (text_equal(name, run_extent_names[extent]))
			run->extent = extent;
}

static void add_feature(struct perf_header *header, uint64_t number, struct cursor bytes)
{
	if (number >= PERF_FEATURE_COUNT)
		return;
	struct perf_feature *feature = &header->features[number];
	/* A pipe sends build IDs one by one. */
	if (number != PERF_FEATURE_BUILD_ID)
		feature->bytes.size = 0;
	feature->present = true;
	buffer_put(&feature->bytes, bytes.at, cursor_left(&bytes));
	if (number == PERF_FEATURE_EVENT_DESC)
		read_event_names(header, bytes);
	else if (number == PERF_FEATURE_BUILD_ID)
		read_build_ids(header, bytes);
	else if (number == PERF_FEATURE_HOSTNAME)
		header->provenance.host_name = perf_header_text(header, PERF_FEATURE_HOSTNAME);
	else if (number == PERF_FEATURE_OS_RELEASE)
		header->provenance.kernel_release = perf_header_text(header, PERF_FEATURE_OS_RELEASE);
	else if (number == PERF_FEATURE_ARCH)
		header->provenance.machine = perf_header_text(header, PERF_FEATURE_ARCH);
	else if (number == PERF_FEATURE_CLOCK_DATA)
		read_clock_data(&header->provenance.run, bytes);
	else if (number == PERF_FEATURE_VERSION)
		read_extent(&header->provenance.run, perf_header_text(header, PERF_FEATURE_VERSION));
}

static struct section parse_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);
	return (struct section){offset, cursor_u64(cursor)};
}

/* The cursor has failed if the section is not all there. */
static struct cursor load_section(const struct file *file, struct section section, bool swap,
                                  struct buffer *storage)
{
	storage->size = 0;
	bool fits = section.size <= SECTION_SIZE_LIMIT && section.offset <= file->size &&
	            section.size <= file->size - section.offset;
	uint8_t *bytes = fits ? buffer_extend(storage, section.size) : NULL;
	bool loaded = bytes && file_read_at(file, section.offset, bytes, section.size);
	struct cursor cursor = cursor_over(loaded ? bytes : NULL, section.size, swap);
	cursor.failed = !loaded;
	return cursor;
}

static struct error *read_events(struct perf_header *header, const struct file *file, struct section section,
                                 uint64_t entry_size)
{
	CLEANUP(buffer_free) struct buffer table_bytes = {0}, id_bytes = {0};
	if (entry_size < PERF_ATTR_SIZE_VER0 + PERF_SECTION_SIZE || section.size < entry_size)
		return error_new(file->path, "the header is damaged: it describes no event");
	struct cursor table = load_section(file, section, header->swap, &table_bytes);
	uint64_t id_total = 0;
	while (cursor_left(&table) >= entry_size) {
		struct cursor attr = cursor_slice(&table, entry_size - PERF_SECTION_SIZE, 1);
		struct cursor ids = load_section(file, parse_section(&table), header->swap, &id_bytes);
		id_total += cursor_left(&ids);
		if (ids.failed || id_total > file->size)
			cursor_fail(&table);
		add_event(header, attr, ids);
	}
	return table.failed ? error_new(file->path, "the file is cut inside its header") : NULL;
}

static bool read_features(struct perf_header *header, const struct file *file, struct cursor bitmap,
                          uint64_t table_offset)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	uint64_t total = 0;
	for (unsigned word = 0; word < FEATURE_WORDS; word++) {
		for (uint64_t bits = cursor_u64(&bitmap); bits;
		     bits &= bits - 1, table_offset += PERF_SECTION_SIZE) {
			struct cursor entry =
				load_section(file, (struct section){table_offset, PERF_SECTION_SIZE},
			                     header->swap, &storage);
			struct cursor bytes =
				load_section(file, parse_section(&entry), header->swap, &storage);
			total += cursor_left(&bytes);
			if (entry.failed || bytes.failed || total > file->size)
				return false;
			add_feature(header, word * 64 + __builtin_ctzll(bits), bytes);
		}
	}
	return true;
}

struct error *perf_header_read_file(struct perf_header *header, const struct file *file,
                                    struct perf_data_section *data, struct warnings *warnings)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct cursor fields =
		load_section(file, (struct section){0, PERF_FILE_HEADER_SIZE}, header->swap, &storage);
	if (fields.failed)
		return error_new(file->path, "the file is cut inside its header");
	cursor_take(&fields, PERF_PIPE_HEADER_SIZE);
	uint64_t attr_entry_size = cursor_u64(&fields);
	struct section attrs = parse_section(&fields), records = parse_section(&fields);
	parse_section(&fields);
	struct error *error = read_events(header, file, attrs, attr_entry_size);
	if (error)
		return error;
	if (records.offset < PERF_FILE_HEADER_SIZE || records.offset > file->size)
		return error_new(file->path, "the file is cut inside its header");

	bool is_whole = records.size && records.size <= file->size - records.offset;
	*data = (struct perf_data_section){
		records.offset, is_whole ? records.offset + records.size : file->size, !records.size};
	if (data->unfinished)
		warnings_add(warnings,
		             "%s: perf did not finish this recording; reading the records that it wrote",
		             file->path);
	else if (!is_whole)
		warnings_add(warnings,
		             "%s: the file is cut short, at %" PRIu64 " bytes; reading what came before",
		             file->path, file->size);
	else if (!read_features(header, file, fields, data->end))
		warnings_add(
			warnings,
			"%s: the file's tail is cut or damaged, so event names and build IDs may be missing",
			file->path);
	return NULL;
}

static void absorb_attr(struct perf_header *header, struct cursor body)
{
	struct cursor peek = body;
	cursor_u32(&peek);
	uint32_t size = cursor_u32(&peek);
	struct cursor attr = cursor_slice(&body, MAX(size, PERF_ATTR_SIZE_VER0), 1);
	if (!attr.failed)
		add_event(header, attr, body);
}

static void absorb_time_conversion(struct time_conversion *conversion, struct cursor body)
{
	conversion->shift = cursor_u64(&body) % 64;
	conversion->multiplier = cursor_u64(&body);
	conversion->zero = cursor_u64(&body);
	conversion->cycles = cursor_u64(&body);
	conversion->mask = cursor_u64(&body);
	cursor_u8(&body);
	bool counter_is_short = cursor_u8(&body);
	if (!counter_is_short)
		conversion->mask = UINT64_MAX;
}

bool perf_header_absorb(struct perf_header *header, uint32_t type, struct cursor record)
{
	struct cursor body = record;
	cursor_take(&body, PERF_RECORD_HEADER_SIZE);
	switch (type) {
	case PERF_TOOL_ATTR:
		absorb_attr(header, body);
		return true;
	case PERF_TOOL_FEATURE: {
		/* An empty feature marks the end of them. */
		uint64_t number = cursor_u64(&body);
		if (cursor_left(&body))
			add_feature(header, number, body);
		return true;
	}
	case PERF_TOOL_BUILD_ID:
		add_feature(header, PERF_FEATURE_BUILD_ID, record);
		return true;
	case PERF_TOOL_TRACING_DATA: {
		uint32_t size = cursor_u32(&body);
		cursor_take(&body, cursor_left(&body) - size);
		add_feature(header, PERF_FEATURE_TRACING_DATA, body);
		return true;
	}
	case PERF_TOOL_EVENT_UPDATE:
		if (cursor_u64(&body) == PERF_UPDATE_OF_NAME) {
			struct perf_event *event =
				int_map_get_pointer(&header->events_by_id, cursor_u64(&body));
			perf_event_rename(event, cursor_string(&body));
		}
		return false;
	case PERF_TOOL_TIME_CONV:
		absorb_time_conversion(&header->provenance.time_conversion, body);
		return false;
	default:
		return false;
	}
}

void perf_header_free(struct perf_header *header)
{
	vector_each (event, &header->events) {
		free((*event)->name);
		buffer_free(&(*event)->attr);
		vector_free(&(*event)->ids);
		free(*event);
	}
	for (size_t i = 0; i < PERF_FEATURE_COUNT; i++)
		buffer_free(&header->features[i].bytes);
	vector_free(&header->events);
	int_map_free(&header->events_by_id);
	provenance_free(&header->provenance);
}

const char *perf_header_text(const struct perf_header *header, int feature)
{
	const struct buffer *bytes = &header->features[feature].bytes;
	struct cursor cursor = cursor_over(bytes->data, bytes->size, header->swap);
	return sized_string(&cursor);
}
