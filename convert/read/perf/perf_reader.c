#include "convert/read/perf/perf_reader.h"

/* Where perf marks no rounds, this many bytes make one. Each file of --threads is nearly in order. */
enum { ROUND_LIMIT = 128 << 20, MERGED_ROUND_LIMIT = 16 << 20 };

/* The stream that lags furthest behind, or NULL once all have ended. */
static struct perf_stream *next_stream(struct perf_reader *reader)
{
	struct perf_stream *best = NULL;
	if (reader->ahead)
		return reader->streams.items;
	vector_each (stream, &reader->streams)
		if (!stream->ended && (!best || stream->latest_time < best->latest_time))
			best = stream;
	return best;
}

static bool read_record(struct perf_reader *reader, struct perf_stream *stream, struct perf_record *record)
{
	if (!reader->tried_ahead && stream->zstd && reader->streams.count == 1) {
		reader->tried_ahead = true;
		reader->ahead = read_ahead_start(stream);
	}
	if (reader->ahead ? read_ahead_next(reader->ahead, record) : perf_stream_next(stream, record))
		return true;
	read_ahead_stop(reader->ahead);
	reader->ahead = NULL;
	warnings_add_error(reader->warnings, perf_stream_fault(stream));
	return false;
}

/* True if the record is for the caller at once. */
static bool route(struct perf_reader *reader, struct perf_stream *stream, struct perf_record *record)
{
	bool merging = reader->streams.count > 1;
	perf_record_identify(record, &reader->header);
	if (record->type == PERF_TOOL_FINISHED_ROUND) {
		if (!merging)
			perf_order_end_round(&reader->order, false);
		return false;
	}
	if (record->type == PERF_KERNEL_CALLCHAIN_DEFERRED)
		return false;
	if (record->type >= PERF_TOOL_FIRST)
		return !perf_header_absorb(&reader->header, record->type,
		                           cursor_over(record->bytes, record->size, record->swap));
	/* Our recorder has put the records in order, and their stacks go by that. */
	if (!record->time || reader->header.provenance.stacks_id)
		return true;
	stream->latest_time = record->time;
	perf_order_push(&reader->order, record);
	if (perf_order_round_size(&reader->order) > (merging ? MERGED_ROUND_LIMIT : ROUND_LIMIT))
		perf_order_end_round(&reader->order, false);
	return false;
}

static void join_deferred_frames(struct perf_reader *reader, struct perf_record *record)
{
	if (!reader->deferred.is_collected)
		vector_each (stream, &reader->streams)
			perf_deferred_collect(&reader->deferred, stream);
	perf_deferred_join(&reader->deferred, record);
}

bool perf_reader_next(struct perf_reader *reader, struct perf_record *record)
{
	while (!perf_order_pop(&reader->order, record)) {
		if (reader->drained)
			return false;
		struct perf_stream *stream = next_stream(reader);
		if (!stream && perf_reader_open_next_part(reader))
			continue;
		if (!stream) {
			perf_order_end_round(&reader->order, true);
			reader->drained = true;
		} else if (read_record(reader, stream, record) && route(reader, stream, record)) {
			break;
		}
	}
	if (record->type == PERF_RECORD_SAMPLE && record->event->defers_callchains)
		join_deferred_frames(reader, record);
	return true;
}

void perf_reader_progress(const struct perf_reader *reader, uint64_t *done, uint64_t *total)
{
	*done = *total = 0;
	vector_each (stream, &reader->streams) {
		*done += reader->ahead ? read_ahead_offset(reader->ahead) : stream->stored.offset;
		*total += stream->file.size;
	}
	for (size_t i = 0; i < reader->parts.count; i++) {
		*done += i < reader->part ? reader->parts.items[i].size : 0;
		*total += i != reader->part ? reader->parts.items[i].size : 0;
	}
}

const char *perf_reader_folder(const struct perf_reader *reader)
{
	return reader->parts.count ? reader->parts.items[reader->part].path : reader->folder;
}

void perf_reader_close(struct perf_reader *reader)
{
	read_ahead_stop(reader->ahead);
	vector_each (stream, &reader->streams)
		perf_stream_free(stream);
	vector_free(&reader->streams);
	perf_order_free(&reader->order);
	perf_deferred_free(&reader->deferred);
	perf_header_free(&reader->header);
	perf_parts_free(&reader->parts);
	free(reader->folder);
}
