/* Reads a perf recording of any shape (a file, a pipe, a --threads folder, a folder of parts) as one run of
 * records in time order. Records with no time come out as soon as they are read. */
#pragma once

#include "convert/read/perf/perf_deferred.h"
#include "convert/read/perf/perf_order.h"
#include "convert/read/perf/perf_parts.h"
#include "convert/read/perf/read_ahead.h"

struct perf_reader {
	struct perf_header header;
	char *folder;            /* where the recording is, for finding the files beside it */
	struct perf_parts parts; /* if it has any, the only stream is that of `part` */
	size_t part;
	VECTOR(struct perf_stream) streams;
	struct read_ahead *ahead; /* of the only stream, once that turns out to be compressed; or NULL */
	bool tried_ahead;
	struct perf_order order;
	struct perf_deferred deferred;
	struct warnings *warnings;
	bool drained;
};

/* `path` may be "-". Close the reader whether or not this succeeds. */
struct error *perf_reader_open(struct perf_reader *reader, const char *path, struct warnings *warnings);
/* The record is valid until the next call. A damaged tail ends the records, with a warning. */
bool perf_reader_next(struct perf_reader *reader, struct perf_record *record);
/* For a recording in parts, the folder changes from one record to another. */
const char *perf_reader_folder(const struct perf_reader *reader);
/* Between perf_reader.c and perf_open.c. False if there is no further part. */
bool perf_reader_open_next_part(struct perf_reader *reader);
/* Bytes read so far, and in all. */
void perf_reader_progress(const struct perf_reader *reader, uint64_t *done, uint64_t *total);
void perf_reader_close(struct perf_reader *reader);
