/* Puts records in time order while holding few of them.
 *
 * perf empties each processor's buffer in turn and then writes FINISHED_ROUND. No later record can be older
 * than the newest of the round before, so at each round's end everything up to that time may go. */
#pragma once

#include "convert/read/perf/perf_record.h"

struct queued_record;

/* A zeroed queue is empty. */
struct perf_order {
	VECTOR(struct queued_record) records;
	size_t next, ready;
	struct buffer rounds[2]; /* the records' bytes */
	unsigned current;
	bool round_is_stale; /* the current buffer still holds a round whose records are on their way out */
	uint64_t newest, newest_of_last_round;
};

/* Copies the record. Call only while perf_order_pop has nothing. */
void perf_order_push(struct perf_order *order, const struct perf_record *record);
/* With `last`, everything becomes ready. */
void perf_order_end_round(struct perf_order *order, bool last);
/* The record is valid until the next push. */
bool perf_order_pop(struct perf_order *order, struct perf_record *record);
/* Bytes pushed since the last round ended. */
size_t perf_order_round_size(const struct perf_order *order);
void perf_order_free(struct perf_order *order);
