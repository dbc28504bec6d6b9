#include "convert/write/inject/perf_writer.h"

#include <errno.h>

/* perf holds two rounds of records in memory. */
enum { ROUND_SIZE = 1 << 20, WORD = sizeof(uint64_t), COPY_CHUNK = 1 << 16 };

void perf_header_add_build_id(struct perf_header *header, const char *path, const struct build_id *id)
{
	struct perf_feature *feature = &header->features[PERF_FEATURE_BUILD_ID];
	size_t start =
		perf_record_begin(&feature->bytes, 0, PERF_RECORD_MISC_USER | PERF_MISC_BUILD_ID_HAS_SIZE);
	buffer_put_u32(&feature->bytes, UINT32_MAX); /* the host, not a guest */
	buffer_put(&feature->bytes, id->bytes, sizeof(id->bytes));
	buffer_put_u8(&feature->bytes, id->size);
	buffer_put_zeros(&feature->bytes, PERF_BUILD_ID_FIELD_SIZE - sizeof(id->bytes) - 1);
	buffer_put_string(&feature->bytes, path);
	perf_record_end(&feature->bytes, start);
	feature->present = true;
}

struct error *perf_writer_open(struct perf_writer *writer, struct output *output)
{
	static const uint8_t no_header[PERF_FILE_HEADER_SIZE];
	*writer = (struct perf_writer){.output = output};
	if (output->temporary_path) {
		output_write(output, no_header, sizeof(no_header));
		return NULL;
	}
	writer->spool.stream = fdopen(open_scratch_file(), "w+");
	return writer->spool.stream ? NULL : error_from_errno(NULL, "cannot make a temporary file");
}

static void put_record(struct perf_writer *writer, const void *record, size_t size)
{
	output_write(writer->spool.stream ? &writer->spool : writer->output, record, size);
	writer->data_size += size;
}

void perf_writer_add(struct perf_writer *writer, const void *record, size_t size)
{
	static const struct perf_event_header round_end = {PERF_TOOL_FINISHED_ROUND, 0, sizeof(round_end)};
	struct perf_event_header header;
	memcpy(&header, record, sizeof(header));
	if (header.type == PERF_TOOL_AUXTRACE) {
		buffer_put_u64(&writer->trace_index, PERF_FILE_HEADER_SIZE + writer->data_size);
		buffer_put_u64(&writer->trace_index, header.size);
	}
	put_record(writer, record, size);
	if (writer->data_size - writer->round_start > ROUND_SIZE) {
		put_record(writer, &round_end, sizeof(round_end));
		writer->round_start = writer->data_size;
	}
}

static void put_ids(struct buffer *out, const struct perf_event *event)
{
	buffer_put(out, event->ids.items, event->ids.count * WORD);
}

static void finish_file(struct perf_writer *writer, const struct perf_header *header)
{
	CLEANUP(buffer_free) struct buffer tail = {0}, attrs = {0}, head = {0};
	uint64_t tail_offset = PERF_FILE_HEADER_SIZE + writer->data_size;
	struct perf_file_layout layout = {.data_offset = PERF_FILE_HEADER_SIZE,
	                                  .data_size = writer->data_size};
	size_t attr_size = 0;
	perf_put_features(&tail, header, &layout);
	vector_each (event, &header->events)
		attr_size = MAX(attr_size, (*event)->attr.size);
	vector_each (event, &header->events) {
		buffer_put(&attrs, (*event)->attr.data, (*event)->attr.size);
		buffer_put_zeros(&attrs, attr_size - (*event)->attr.size);
		perf_put_section(&attrs, tail_offset + tail.size, (*event)->ids.count * WORD);
		put_ids(&tail, *event);
	}
	layout.attr_size = attr_size;
	layout.attrs_offset = tail_offset + tail.size;
	layout.attrs_size = attrs.size;
	perf_put_file_header(&head, &layout);
	output_drain(writer->output, &tail);
	output_drain(writer->output, &attrs);
	if (fseek(writer->output->stream, 0, SEEK_SET))
		writer->output->failure = errno;
	output_drain(writer->output, &head);
}

/* In a pipe each build ID is a record of its own, which differs from the table's entry only in its type. */
static void put_piped_build_ids(struct buffer *out, const struct buffer *table)
{
	struct cursor entries = cursor_over(table->data, table->size, false);
	while (cursor_left(&entries)) {
		struct perf_event_header header;
		cursor_copy(&entries, &header, sizeof(header));
		struct cursor body = cursor_slice(&entries, (uint16_t)(header.size - sizeof(header)), 1);
		if (body.failed)
			break;
		size_t start = perf_record_begin(out, PERF_TOOL_BUILD_ID, header.misc);
		buffer_put(out, body.at, cursor_left(&body));
		perf_record_end(out, start);
	}
}

static void put_piped_feature(struct buffer *out, size_t number, const struct buffer *bytes)
{
	if (number == PERF_FEATURE_BUILD_ID) {
		put_piped_build_ids(out, bytes);
	} else if (number == PERF_FEATURE_TRACING_DATA) {
		size_t start = perf_record_begin(out, PERF_TOOL_TRACING_DATA, 0);
		buffer_put_u32(out, ALIGN_UP(bytes->size, WORD));
		perf_record_end(out, start);
		buffer_put(out, bytes->data, bytes->size);
		buffer_align(out, WORD);
	} else if (number != PERF_FEATURE_AUXTRACE &&
	           bytes->size + PERF_RECORD_HEADER_SIZE + WORD <= PERF_RECORD_SIZE_LIMIT) {
		size_t start = perf_record_begin(out, PERF_TOOL_FEATURE, 0);
		buffer_put_u64(out, number);
		buffer_put(out, bytes->data, bytes->size);
		perf_record_end(out, start);
	}
}

static struct error *finish_pipe(struct perf_writer *writer, const struct perf_header *header)
{
	CLEANUP(buffer_free) struct buffer out = {0};
	if (writer->spool.failure || fseek(writer->spool.stream, 0, SEEK_SET)) {
		errno = writer->spool.failure ?: errno;
		return error_from_errno(NULL, "cannot write a temporary file");
	}
	buffer_put_u64(&out, PERF_MAGIC);
	buffer_put_u64(&out, PERF_PIPE_HEADER_SIZE);
	vector_each (event, &header->events) {
		size_t start = perf_record_begin(&out, PERF_TOOL_ATTR, 0);
		buffer_put(&out, (*event)->attr.data, (*event)->attr.size);
		buffer_put(
			&out, (*event)->ids.items,
			MIN((*event)->ids.count,
		            (PERF_RECORD_SIZE_LIMIT - MIN(out.size - start, PERF_RECORD_SIZE_LIMIT)) / WORD) *
				WORD);
		perf_record_end(&out, start);
	}
	for (size_t i = 0; i < PERF_FEATURE_COUNT; i++)
		if (header->features[i].present)
			put_piped_feature(&out, i, &header->features[i].bytes);
	output_drain(writer->output, &out);
	char chunk[COPY_CHUNK];
	for (size_t size;
	     !writer->output->failure && (size = fread(chunk, 1, sizeof(chunk), writer->spool.stream));)
		output_write(writer->output, chunk, size);
	return NULL;
}

struct error *perf_writer_finish(struct perf_writer *writer, struct perf_header *header)
{
	struct buffer *trace_index = &header->features[PERF_FEATURE_AUXTRACE].bytes;
	header->features[PERF_FEATURE_COMPRESSED].present =
		header->features[PERF_FEATURE_DIR_FORMAT].present = false;
	trace_index->size = 0;
	buffer_put_u64(trace_index, writer->trace_index.size / PERF_SECTION_SIZE);
	buffer_put(trace_index, writer->trace_index.data, writer->trace_index.size);
	if (writer->spool.stream)
		return finish_pipe(writer, header);
	finish_file(writer, header);
	return NULL;
}

void perf_writer_close(struct perf_writer *writer)
{
	output_close(&writer->spool);
	buffer_free(&writer->trace_index);
}
