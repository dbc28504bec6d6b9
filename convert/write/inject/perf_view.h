/* What perf will believe is mapped as it reads our output, so that a shard is mapped just before a sample
 * needs it, and mapped again if something has covered it since. */
#pragma once

#include "convert/read/perf/perf_record.h"
#include "convert/write/inject/catalog.h"
#include "convert/write/inject/perf_writer.h"

enum { RECENT_ADDRESSES = 1 << 14 };

struct perf_view {
	/* A cache of addresses that were found mapped, which spares most searches. Each has the number of
	 * changes to the mappings at that time. */
	struct recent_address {
		uint64_t key, changes;
	} * recent;
	uint64_t changes;
	struct perf_writer *writer;
	const struct shard_folder *folder;
	struct int_map
		processes; /* each a range_map, whose owners are tokens for the mappings that we wrote */
	struct buffer scratch;
};

/* The sample that a mapping is for. The mapping gets its thread and time. */
struct sample_stamp {
	const struct perf_event *event;
	const struct perf_sample *fields;
};

/* Takes note of one of the input's own records. */
void perf_view_follow(struct perf_view *view, const struct perf_record *record);
/* Writes a record for the mapping, unless perf already has `address` in it. Returns whether it wrote one. */
bool perf_view_show(struct perf_view *view, struct sample_stamp stamp, uint64_t address,
                    struct shard_mapping mapping);
/* Makes sure that perf does not name `address` after code that is gone. */
void perf_view_hide(struct perf_view *view, struct sample_stamp stamp, uint64_t address);
void perf_view_free(struct perf_view *view);
