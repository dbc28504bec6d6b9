#include "convert/read/perf_order.h"

struct queued_record {
	uint64_t time, sequence;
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
	vector_push(&order->records, (struct queued_record){record->time, order->sequence++, record->event,
	                                                    round->size, record->size, record->type,
	                                                    record->misc, order->current, record->swap});
	buffer_put(round, record->bytes, record->size);
	if (round->failed)
		alloc_fail();
	order->newest = MAX(order->newest, record->time);
}

static int compare_records(const void *left, const void *right)
{
	const struct queued_record *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->sequence, b->sequence);
}

void perf_order_end_round(struct perf_order *order, bool last)
{
	drop_delivered(order);
	vector_sort(&order->records, compare_records);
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
