#include "convert/read/perf/perf_stream.h"

enum { TRAILING_DATA_LIMIT = 1 << 30, HIGHEST_LIKELY_KERNEL_TYPE = 40 };

/* Empty stack copies shrink by a few thousand times, and no real record to under a few bits. */
enum { FREE_EXPANSION = 256 << 20, MOST_EXPANSION = 8192, LEAST_RECORD_COST = 256 };

static size_t unpack(struct window *window, uint8_t *target, size_t size)
{
	struct perf_stream *stream =
		(struct perf_stream *)((char *)window - offsetof(struct perf_stream, unpacked));
	ZSTD_outBuffer out = {target, size, 0};
	do {
		if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed))) {
			stream->fault = "compressed data is damaged";
			return 0;
		}
	} while (!out.pos && stream->packed.pos < stream->packed.size);
	return out.pos;
}

/* Two kinds of record are followed by data that their size leaves out. */
static uint64_t trailing_size(uint32_t type, struct cursor body)
{
	if (type == PERF_TOOL_AUXTRACE)
		return cursor_u64(&body);
	return type == PERF_TOOL_TRACING_DATA ? cursor_u32(&body) : 0;
}

static bool is_likely_type(uint32_t type)
{
	return type &&
	       (type <= HIGHEST_LIKELY_KERNEL_TYPE || (type >= PERF_TOOL_FIRST && type < PERF_TOOL_END));
}

/* False if the window has no whole record. */
static bool take_record(struct perf_stream *stream, struct window *window, struct perf_record *record)
{
	const uint8_t *bytes = window_peek(window, PERF_RECORD_HEADER_SIZE);
	if (!bytes)
		return false;
	struct cursor header = cursor_over(bytes, PERF_RECORD_HEADER_SIZE, stream->swap);
	record->type = cursor_u32(&header);
	record->misc = cursor_u16(&header);
	record->size = cursor_u16(&header);
	record->swap = stream->swap;
	if (record->size < PERF_RECORD_HEADER_SIZE || !is_likely_type(record->type)) {
		stream->fault = "a record is damaged";
		return false;
	}
	bytes = window_peek(window, record->size);
	if (!bytes)
		return false;
	uint64_t trailing = trailing_size(record->type,
	                                  cursor_over(bytes + PERF_RECORD_HEADER_SIZE,
	                                              record->size - PERF_RECORD_HEADER_SIZE, stream->swap));
	if (trailing && window == &stream->unpacked) {
		stream->fault = "a compressed record is damaged";
		return false;
	}
	if (trailing > TRAILING_DATA_LIMIT) {
		stream->fault = "a record has more than 1 GiB of trace data";
		return false;
	}
	record->size += trailing;
	record->bytes = !trailing || record->size <= window->limit - window->offset
	                        ? window_peek(window, record->size)
	                        : NULL;
	if (record->bytes)
		window_take(window, record->size);
	return record->bytes;
}

/* All compressed records of a stream are one zstd stream, and a record may straddle two of them. */
static void start_unpacking(struct perf_stream *stream, const struct perf_record *record)
{
	struct cursor body = cursor_over(record->bytes + PERF_RECORD_HEADER_SIZE,
	                                 record->size - PERF_RECORD_HEADER_SIZE, stream->swap);
	if (record->type == PERF_TOOL_COMPRESSED2)
		body = cursor_slice(&body, cursor_u64(&body), 1);
	if (body.failed)
		stream->fault = "a compressed record is damaged";
	if (!stream->zstd)
		stream->zstd = ZSTD_createDStream();
	if (!stream->zstd)
		alloc_fail();
	stream->packed_total += cursor_left(&body);
	stream->unpacked.fill = unpack;
	stream->packed = (ZSTD_inBuffer){body.at, cursor_left(&body), 0};
}

static bool may_expand(struct perf_stream *stream, const struct perf_record *record)
{
	stream->unpacked_cost += MAX(record->size, LEAST_RECORD_COST);
	if (stream->unpacked_cost > FREE_EXPANSION + stream->packed_total * MOST_EXPANSION)
		stream->fault = "compressed data grows more than 8192 times";
	return !stream->fault;
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *record)
{
	while (!stream->ended) {
		if (stream->packed.src && take_record(stream, &stream->unpacked, record) &&
		    may_expand(stream, record))
			return true;
		stream->packed.src = NULL;
		if (stream->fault || !take_record(stream, &stream->stored, record))
			break;
		if (record->type != PERF_TOOL_COMPRESSED && record->type != PERF_TOOL_COMPRESSED2)
			return true;
		start_unpacking(stream, record);
	}
	stream->ended = true;
	if (!stream->fault && stream->stored.failure)
		stream->fault = strerror(stream->stored.failure);
	if (!stream->fault && (window_held(&stream->stored) || window_held(&stream->unpacked)))
		stream->fault = "the last record is cut short";
	return false;
}

struct error *perf_stream_fault(const struct perf_stream *stream)
{
	if (!stream->fault)
		return NULL;
	return error_at(error_new(stream->file.path, "%s, so reading stops there", stream->fault),
	                stream->stored.offset);
}

void perf_stream_free(struct perf_stream *stream)
{
	file_close(&stream->file);
	window_free(&stream->stored);
	window_free(&stream->unpacked);
	ZSTD_freeDStream(stream->zstd);
}
