#include "convert/record/store/data_file.h"

#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/clock.h"

enum {
	/* A stack copy is best matched in its thread's earlier ones, so reach matters more than the level. */
	LEVEL_FOR_COPIES = -1,
	WINDOW_LOG_FOR_COPIES = 22,
	USUAL_LEVEL = 1,
	USUAL_WINDOW_LOG = 18,
	ZSTD_HASH_LOG = 14, /* a larger table is mostly cache misses, since we sleep between batches */
	PERF_COMPRESSION_ZSTD = 1,
	/* perf unpacks each compressed record into a buffer of the size that the header states. */
	MOST_UNFLUSHED = 1 << 20,
	UNPACKED_LIMIT = 2 * MOST_UNFLUSHED,
	MOST_PACKED = PERF_RECORD_SIZE_LIMIT - PERF_RECORD_HEADER_SIZE,
	/* perf gives up at a compressed record that yields no bytes, so each must hold the end of a block. */
	LARGEST_BLOCK = 60 << 10,
};

static struct buffer *feature(struct data_file *file, int number)
{
	file->header.features[number].present = true;
	return &file->header.features[number].bytes;
}

static void put_sized_string(struct buffer *out, const char *text)
{
	size_t size = ALIGN_UP(strlen(text) + 1, sizeof(uint64_t));
	buffer_put_u32(out, size);
	buffer_put_text(out, text);
	buffer_put_zeros(out, size - strlen(text));
}

static void describe_machine(struct data_file *file, char *const *command_line)
{
	struct utsname host;
	uname(&host);
	put_sized_string(feature(file, PERF_FEATURE_HOSTNAME), host.nodename);
	put_sized_string(feature(file, PERF_FEATURE_OS_RELEASE), host.release);
	put_sized_string(feature(file, PERF_FEATURE_ARCH), host.machine);
	file->header.provenance.machine = perf_header_text(&file->header, PERF_FEATURE_ARCH);
	buffer_put_u32(feature(file, PERF_FEATURE_CPU_COUNT), sysconf(_SC_NPROCESSORS_CONF));
	buffer_put_u32(feature(file, PERF_FEATURE_CPU_COUNT), sysconf(_SC_NPROCESSORS_ONLN));
	uint32_t count = 0;
	while (command_line[count])
		count++;
	buffer_put_u32(feature(file, PERF_FEATURE_COMMAND_LINE), count);
	for (uint32_t i = 0; i < count; i++)
		put_sized_string(feature(file, PERF_FEATURE_COMMAND_LINE), command_line[i]);
}

static void describe_clock(struct data_file *file)
{
	struct buffer *out = feature(file, PERF_FEATURE_CLOCK_DATA);
	struct timespec wall;
	clock_gettime(CLOCK_REALTIME, &wall);
	buffer_put_u32(out, PERF_CLOCK_DATA_VERSION);
	buffer_put_u32(out, CLOCK_MONOTONIC);
	buffer_put_u64(out, clock_nanoseconds(wall));
	buffer_put_u64(out, clock_now());
}

/* Older perf refuses the bit of read_format that we use. */
static struct perf_event_attr stored_attr(const struct data_file *file, const struct recorded_event *event)
{
	struct perf_event_attr attr = event->attr;
	attr.read_format = 0;
	attr.config1 = PERF_CONFIG1_IS_UNWOUND;
	attr.config2 = file->stacks_id;
	if (!file->keeps_stacks)
		perf_describe_plain_callchains(&attr);
	return attr;
}

static void describe_events(struct data_file *file, const struct recorded_events *events)
{
	struct buffer *out = feature(file, PERF_FEATURE_EVENT_DESC);
	buffer_put_u32(out, events->count);
	buffer_put_u32(out, sizeof(struct perf_event_attr));
	vector_each (event, events) {
		CLEANUP(buffer_free) struct buffer record = {0};
		struct perf_event_attr attr = stored_attr(file, event);
		size_t start = perf_record_begin(&record, PERF_TOOL_ATTR, 0);
		buffer_put(&record, &event->attr, sizeof(attr));
		buffer_put_u64(&record, event->id);
		perf_record_end(&record, start);
		perf_header_absorb(&file->header, PERF_TOOL_ATTR,
		                   cursor_over(record.data, record.size, false));
		perf_event_rename(*vector_last(&file->header.events), event->name);
		buffer_put(out, &attr, sizeof(attr));
		buffer_put_u32(out, 1); /* how many ids it has */
		put_sized_string(out, event->name);
		buffer_put_u64(out, event->id);
	}
}

static void describe_compression(struct data_file *file, int level)
{
	const uint32_t version = 0, ratio = 1;
	const uint32_t compression[] = {version, PERF_COMPRESSION_ZSTD, level, ratio, UNPACKED_LIMIT};
	buffer_put(feature(file, PERF_FEATURE_COMPRESSED), compression, sizeof(compression));
}

static void write_at(struct data_file *file, uint64_t offset, const struct buffer *bytes)
{
	if (bytes->failed)
		alloc_fail();
	if (!file->failure && (lseek(file->fd, (off_t)offset, SEEK_SET) < 0 ||
	                       !write_fully(file->fd, bytes->data, bytes->size)))
		file->failure = errno;
}

/* After a failure, the file is cut back to its last whole record. */
static void append(struct data_file *file, struct buffer *bytes)
{
	uint64_t end = file->layout.data_offset + file->layout.data_size;
	write_at(file, end, bytes);
	if (file->failure)
		(void)!ftruncate(file->fd, (off_t)end);
	else
		file->layout.data_size += bytes->size;
	bytes->size = 0;
}

/* The file's header is followed by each event's id, and then by the events. */
static void write_head(struct data_file *file, const struct recorded_events *events)
{
	CLEANUP(buffer_free) struct buffer head = {0};
	struct perf_file_layout *layout = &file->layout;
	layout->attr_size = sizeof(struct perf_event_attr);
	layout->attrs_offset = PERF_FILE_HEADER_SIZE + events->count * sizeof(uint64_t);
	layout->attrs_size = events->count * (layout->attr_size + PERF_SECTION_SIZE);
	layout->data_offset = layout->attrs_offset + layout->attrs_size;
	perf_put_file_header(&head, layout);
	vector_each (event, events)
		buffer_put_u64(&head, event->id);
	for (size_t i = 0; i < events->count; i++) {
		struct perf_event_attr attr = stored_attr(file, &events->items[i]);
		buffer_put(&head, &attr, sizeof(attr));
		perf_put_section(&head, PERF_FILE_HEADER_SIZE + i * sizeof(uint64_t), sizeof(uint64_t));
	}
	write_at(file, 0, &head);
}

/* The features have these too, but are written only at the end. */
static void add_clock_and_event_names(struct data_file *file, const struct recorded_events *events)
{
	CLEANUP(buffer_free) struct buffer records = {0};
	const struct buffer *clock = feature(file, PERF_FEATURE_CLOCK_DATA);
	size_t start = perf_record_begin(&records, PERF_TOOL_FEATURE, 0);
	buffer_put_u64(&records, PERF_FEATURE_CLOCK_DATA);
	buffer_put(&records, clock->data, clock->size);
	perf_record_end(&records, start);
	vector_each (event, events) {
		start = perf_record_begin(&records, PERF_TOOL_EVENT_UPDATE, 0);
		buffer_put_u64(&records, PERF_UPDATE_OF_NAME);
		buffer_put_u64(&records, event->id);
		buffer_put_string(&records, event->name);
		perf_record_end(&records, start);
	}
	append(file, &records);
}

void data_file_init(struct data_file *file, const struct recorded_events *events, char *const *command_line,
                    bool keeps_stacks)
{
	int level = keeps_stacks ? LEVEL_FOR_COPIES : USUAL_LEVEL;
	*file = (struct data_file){
		.fd = -1, .keeps_stacks = keeps_stacks, .stacks_id = clock_now(), .zstd = ZSTD_createCCtx()};
	if (!file->zstd)
		alloc_fail();
	ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_windowLog,
	                       keeps_stacks ? WINDOW_LOG_FOR_COPIES : USUAL_WINDOW_LOG);
	ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_hashLog, ZSTD_HASH_LOG);
	describe_machine(file, command_line);
	describe_events(file, events);
	describe_compression(file, level);
	vector_each (event, events)
		vector_push(&file->events, *event);
}

void data_file_start(struct data_file *file, int fd)
{
	file->failure = file->failure ?: fd < 0 ? errno : 0;
	close_indirect(&file->fd);
	file->fd = fd;
	file->layout = (struct perf_file_layout){0};
	ZSTD_CCtx_reset(file->zstd, ZSTD_reset_session_only);
	feature(file, PERF_FEATURE_VERSION)->size = feature(file, PERF_FEATURE_CLOCK_DATA)->size = 0;
	describe_clock(file);
	write_head(file, &file->events);
	add_clock_and_event_names(file, &file->events);
}

static void compress(struct data_file *file, ZSTD_inBuffer input, ZSTD_EndDirective directive)
{
	for (size_t pending = 1; input.pos < input.size || (directive == ZSTD_e_flush && pending);) {
		ZSTD_outBuffer output = {buffer_extend(&file->packed, MOST_PACKED), MOST_PACKED};
		if (!output.dst ||
		    ZSTD_isError(pending = ZSTD_compressStream2(file->zstd, &output, &input, directive)))
			alloc_fail();
		file->packed.size -= output.size - output.pos;
	}
}

/* A compressed record is not padded: perf would feed the padding to zstd. */
static void flush(struct data_file *file, bool ends_round)
{
	CLEANUP(buffer_free) struct buffer records = {0};
	struct perf_event_header header = {PERF_TOOL_COMPRESSED};
	compress(file, (ZSTD_inBuffer){0}, ZSTD_e_flush);
	for (size_t done = 0, size; (size = MIN(file->packed.size - done, MOST_PACKED)); done += size) {
		header.size = sizeof(header) + size;
		buffer_put(&records, &header, sizeof(header));
		buffer_put(&records, file->packed.data + done, size);
	}
	if (ends_round)
		perf_record_end(&records, perf_record_begin(&records, PERF_TOOL_FINISHED_ROUND, 0));
	append(file, &records);
	file->packed.size = file->unflushed = file->block_size = 0;
}

struct perf_record data_file_identify(const struct data_file *file, const struct perf_event_header *bytes)
{
	struct perf_record record = {bytes->type, bytes->misc, (const uint8_t *)bytes, bytes->size};
	perf_record_identify(&record, &file->header);
	return record;
}

bool data_file_has_room(const struct data_file *file, size_t size)
{
	return file->unflushed + size <= MOST_UNFLUSHED;
}

void data_file_add(struct data_file *file, const void *records, size_t size)
{
	if (!data_file_has_room(file, size))
		flush(file, false);
	for (size_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, LARGEST_BLOCK - file->block_size);
		file->block_size = (file->block_size + part) % LARGEST_BLOCK;
		compress(file, (ZSTD_inBuffer){(const char *)records + done, part},
		         file->block_size ? ZSTD_e_continue : ZSTD_e_flush);
	}
	file->unflushed += size;
}

void data_file_end_round(struct data_file *file)
{
	if (file->unflushed)
		flush(file, true);
}

void data_file_finish(struct data_file *file, enum run_extent extent)
{
	AUTO_FREE char *version = xformat(RECORDER_VERSION_PREFIX "%s", run_extent_names[extent]);
	CLEANUP(buffer_free) struct buffer tail = {0}, head = {0};
	flush(file, true);
	put_sized_string(feature(file, PERF_FEATURE_VERSION), version);
	perf_put_features(&tail, &file->header, &file->layout);
	perf_put_file_header(&head, &file->layout);
	append(file, &tail);
	write_at(file, 0, &head);
}

void data_file_close(struct data_file *file)
{
	close_indirect(&file->fd);
	vector_free(&file->events);
	ZSTD_freeCCtx(file->zstd);
	buffer_free(&file->packed);
	perf_header_free(&file->header);
}
