/* The records of one perf.data file or pipe in stored order, with compressed ones unpacked. */
#pragma once

#include <zstd.h>

#include "convert/io/window.h"
#include "convert/read/perf/perf_record.h"

struct perf_stream {
	struct file file;
	uint64_t start; /* of the records in the file */
	struct window stored, unpacked;
	bool swap;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed; /* points into `stored`, which waits until this is used up */
	uint64_t packed_total, unpacked_cost;
	const char *fault; /* why the stream ended early, or NULL */
	bool ended;
	uint64_t latest_time; /* for the reader, which merges streams */
};

/* The record is valid until the next call. Its event and time are not filled in. */
bool perf_stream_next(struct perf_stream *stream, struct perf_record *record);
/* Describes the part that could not be read, or returns NULL. */
struct error *perf_stream_fault(const struct perf_stream *stream);
void perf_stream_free(struct perf_stream *stream);

/* Whether the last record came out of a compressed one, and so lies in `unpacked`. */
static inline bool perf_stream_is_unpacking(const struct perf_stream *stream)
{
	return stream->packed.src;
}
