#include "convert/record/sample/waits/switch_log.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/cursor.h"

/* All that is read of a record lies within so many bytes after its header. */
enum { BODY_SIZE = 40 };

static struct switch_event read_switch(const struct perf_event_header *header, struct cursor body)
{
	struct switch_event event = {.kind = !(header->misc & PERF_RECORD_MISC_SWITCH_OUT) ? SWITCH_IN
	                                     : header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
	                                             ? SWITCH_PREEMPTED
	                                             : SWITCH_BLOCKED};
	event.pid = (int32_t)cursor_u32(&body);
	event.tid = (int32_t)cursor_u32(&body);
	event.time = cursor_u64(&body);
	return event;
}

/* Each id is followed by its parent's. Of its two times, readers go by the second, which follows the writer's
 * ids. */
static struct switch_event read_task(const struct perf_event_header *header, struct cursor body)
{
	struct switch_event event = {.kind = header->type == PERF_RECORD_FORK ? SWITCH_FORK : SWITCH_EXIT};
	event.pid = (int32_t)cursor_u32(&body);
	cursor_u32(&body);
	event.tid = (int32_t)cursor_u32(&body);
	cursor_take(&body, sizeof(uint32_t) + sizeof(uint64_t) + 2 * sizeof(uint32_t));
	event.time = cursor_u64(&body);
	return event;
}

static void read_ring(struct switch_log *log, size_t ring)
{
	uint64_t *position = &log->positions.items[ring], head = rings_head(log->rings, ring);
	for (struct perf_event_header header; *position < head; *position += header.size) {
		uint8_t bytes[sizeof(header) + BODY_SIZE];
		rings_peek(log->rings, ring, *position, bytes, sizeof(bytes));
		memcpy(&header, bytes, sizeof(header));
		struct cursor body = cursor_over(bytes + sizeof(header), BODY_SIZE, false);
		if (header.type == PERF_RECORD_SWITCH)
			vector_push(&log->events, read_switch(&header, body));
		else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT)
			vector_push(&log->events, read_task(&header, body));
		else if (header.type == PERF_RECORD_LOST)
			vector_push(&log->events, (struct switch_event){clock_now(), .kind = SWITCH_LOSS});
	}
}

static void read_before_drain(void *context, size_t ring)
{
	struct switch_log *log = context;
	pthread_mutex_lock(&log->lock);
	read_ring(log, ring);
	pthread_mutex_unlock(&log->lock);
}

void switch_log_open(struct switch_log *log, struct rings *rings)
{
	*log = (struct switch_log){rings, PTHREAD_MUTEX_INITIALIZER};
	while (log->positions.count < rings->count)
		vector_push(&log->positions, 0);
	rings->before_drain = read_before_drain;
	rings->other_reader = log;
}

void switch_log_take(struct switch_log *log, struct switch_events *events)
{
	pthread_mutex_lock(&log->lock);
	for (size_t ring = 0; ring < log->positions.count; ring++)
		read_ring(log, ring);
	vector_each (event, &log->events)
		vector_push(events, *event);
	log->events.count = 0;
	pthread_mutex_unlock(&log->lock);
}

void switch_log_close(struct switch_log *log)
{
	if (log->rings)
		log->rings->before_drain = NULL;
	log->rings = NULL;
	vector_free(&log->positions);
	vector_free(&log->events);
}
