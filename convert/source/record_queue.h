/* Holds records that arrive out of order, as from several rings, until they are taken in time order. It owns
 * a copy of each. A zeroed queue is empty. */
#pragma once

#include "convert/source/records.h"

struct queued_record {
	uint64_t time;
	struct source_record *copy;
};

struct record_queue {
	VECTOR(struct queued_record) records;
};

typedef void record_visitor(void *context, const struct source_record *record);

void record_queue_add(struct record_queue *queue, const struct source_record *record);
/* Visits and removes the records of `until` or earlier. Those of equal time stay in the order of their
 * arrival. The visitor may not add records. */
void record_queue_drain(struct record_queue *queue, uint64_t until, record_visitor *visit, void *context);
void record_queue_free(struct record_queue *queue);
