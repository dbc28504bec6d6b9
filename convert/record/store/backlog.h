/* The perf records that wait to be unwound and written. They come from several rings and pools, and leave in
 * time order. A zeroed backlog is empty. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/vector.h"

struct waiting_record {
	uint64_t time;
	struct perf_event_header *bytes;
};

struct backlog {
	VECTOR(struct waiting_record) records;
	size_t size; /* of all their bytes */
};

/* Returns false to leave the record, and all later ones, for the next time. */
typedef bool waiting_record_taker(void *context, const struct waiting_record *record);

/* Takes the record over. */
void backlog_add(struct backlog *backlog, struct waiting_record record);
/* Offers the records of `until` or earlier. Those of equal time stay in the order of their arrival. */
void backlog_drain(struct backlog *backlog, uint64_t until, waiting_record_taker *take, void *context);
void backlog_free(struct backlog *backlog);
