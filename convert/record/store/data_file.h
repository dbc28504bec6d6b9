/* The recording's perf.data, compressed as by `perf record -z`. Its events come first and its records only
 * grow, so it can be converted at any moment, whatever becomes of the recorder or the disk. */
#pragma once

#include <zstd.h>

#include "convert/read/perf/perf_encoding.h"
#include "convert/read/perf/perf_record.h"
#include "convert/record/event.h"

struct data_file {
	int fd;
	int failure; /* errno of the first failed write, after which nothing more is written */
	bool keeps_stacks;
	uint64_t stacks_id;        /* see struct provenance */
	struct perf_header header; /* its events are as the samplers have them */
	struct perf_file_layout layout;
	struct recorded_events events;
	ZSTD_CCtx *zstd;
	struct buffer packed;
	size_t unflushed, block_size; /* bytes added since the last write, and since zstd's last block */
};

/* `command_line` ends in NULL. */
void data_file_init(struct data_file *file, const struct recorded_events *events, char *const *command_line,
                    bool keeps_stacks);
/* Begins a file, or after data_file_finish another. Takes over the result of opening it. */
void data_file_start(struct data_file *file, int fd);
/* For a record as the samplers hand it over. */
struct perf_record data_file_identify(const struct data_file *file, const struct perf_event_header *bytes);
/* False if adding so much would write to the file. */
bool data_file_has_room(const struct data_file *file, size_t size);
void data_file_add(struct data_file *file, const void *records, size_t size);
/* Ends a round, in perf's sense, and flushes the file. Call it only when every record from before the
 * previous call has been added. */
void data_file_end_round(struct data_file *file);
/* Completes the file with what stock perf needs in order to read it. */
void data_file_finish(struct data_file *file, enum run_extent extent);
void data_file_close(struct data_file *file);
