/* Writes a perf.data, as a file or in the pipe format, with the events and features of another. */
#pragma once

#include "convert/io/output.h"
#include "convert/read/perf/perf_encoding.h"
#include "convert/read/perf/perf_header.h"

struct perf_writer {
	struct output *output;
	/* A pipe's header comes first, but is known last, so its records wait here. Unused for a file. */
	struct output spool;
	uint64_t data_size, round_start;
	struct buffer trace_index; /* where the AUXTRACE records are */
};

/* An output that can be renamed gets the file format, and any other the pipe format. */
struct error *perf_writer_open(struct perf_writer *writer, struct output *output);
/* Records must come in time order. */
void perf_writer_add(struct perf_writer *writer, const void *record, size_t size);
/* Writes the header, less the features that described how the input was stored. */
struct error *perf_writer_finish(struct perf_writer *writer, struct perf_header *header);
void perf_writer_close(struct perf_writer *writer);

/* Adds a file to the header's table of build IDs. */
void perf_header_add_build_id(struct perf_header *header, const char *path, const struct build_id *id);
