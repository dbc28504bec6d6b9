#include "convert/read/perf/perf_order.h"

#include "common/base/sort.h"

enum { PREFETCHED_RECORDS = 4 };

struct queued_record {
	uint64_t time;
	const struct perf_event *event;
	size_t offset;
	uint32_t size, type;
	uint16_t misc;
	uint8_t round;
	bool swap;
};

static void drop_delivered(struct perf_order *order)
{
	order->records.count -= order->next;
	if (order->next)
		memmove(order->records.items, order->records.items + order->next,
		        order->records.count * sizeof(struct queued_record));
	order->next = order->ready = 0;
	if (order->round_is_stale)
		order->rounds[order->current].size = 0;
	order->round_is_stale = false;
}

void perf_order_push(struct perf_order *order, const struct perf_record *record)
{
	struct buffer *round = &order->rounds[order->current];
	drop_delivered(order);
	vector_push(&order->records,
	            (struct queued_record){record->time, record->event, round->size, record->size,
	                                   record->type, record->misc, order->current, record->swap});
	uint8_t *copy = buffer_extend(round, record->size);
	if (!copy)
		alloc_fail();
	/* Most of a stack-copy recording is unused room, and copying it would be a third of the work. */
	struct perf_span unused = perf_record_unused(record);
	memcpy(copy, record->bytes, unused.start);
	memcpy(copy + unused.end, record->bytes + unused.end, record->size - unused.end);
	order->newest = MAX(order->newest, record->time);
}

void perf_order_end_round(struct perf_order *order, bool last)
{
	drop_delivered(order);
	vector_sort_by(&order->records, time);
	order->ready =
		vector_count_up_to(&order->records, time, last ? UINT64_MAX : order->newest_of_last_round);
	order->newest_of_last_round = order->newest;
	order->newest = 0;
	order->current ^= 1;
	order->round_is_stale = true;
}

bool perf_order_pop(struct perf_order *order, struct perf_record *record)
{
	if (order->next == order->ready)
		return false;
	const struct queued_record *queued = &order->records.items[order->next++];
	/* A round is larger than the processor's cache. */
	if (order->next + PREFETCHED_RECORDS < order->ready) {
		const struct queued_record *later = queued + PREFETCHED_RECORDS;
		__builtin_prefetch(order->rounds[later->round].data + later->offset);
		__builtin_prefetch(order->rounds[later->round].data + later->offset + later->size - 1);
	}
	*record = (struct perf_record){
		queued->type, queued->misc, order->rounds[queued->round].data + queued->offset,
		queued->size, queued->swap, queued->time,
		queued->event};
	return true;
}

size_t perf_order_round_size(const struct perf_order *order)
{
	return order->round_is_stale ? 0 : order->rounds[order->current].size;
}

void perf_order_free(struct perf_order *order)
{
	vector_free(&order->records);
	buffer_free(&order->rounds[0]);
	buffer_free(&order->rounds[1]);
}
