#include "convert/record/sample/thread_events.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "convert/record/event.h"

bool thread_events_open(struct thread_events *events, const struct perf_event_attr *attr, int32_t tid,
                        const struct rings *rings)
{
	vector_each (ring, rings) {
		int fd = perf_event_open(attr, tid, ring->cpu);
		if (fd < 0)
			return errno == ESRCH;
		vector_push(events, (struct thread_event){fd});
		if (ioctl(fd, PERF_EVENT_IOC_ID, &vector_last(events)->id) ||
		    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return errno == ENODEV; /* the thread has just ended */
	}
	return true;
}

bool thread_events_have(const struct thread_events *events, uint64_t id)
{
	vector_each (event, events)
		if (event->id == id)
			return true;
	return false;
}

void thread_events_set_period(const struct thread_events *events, uint64_t period)
{
	vector_each (event, events)
		ioctl(event->fd, PERF_EVENT_IOC_PERIOD, &period);
}

void thread_events_enable(const struct thread_events *events, bool enabled)
{
	vector_each (event, events)
		ioctl(event->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t lost_by(const struct thread_event *event)
{
	struct {
		uint64_t count, lost;
	} values;
	return read(event->fd, &values, sizeof(values)) == sizeof(values) ? values.lost : 0;
}

uint64_t thread_events_lost(const struct thread_events *events)
{
	uint64_t lost = events->lost_by_closed;
	vector_each (event, events)
		lost += lost_by(event);
	return lost;
}

void thread_events_close_ended(struct thread_events *events)
{
	size_t kept = 0;
	vector_each (event, events) {
		struct pollfd state = {event->fd};
		if (poll(&state, 1, 0) <= 0 || !(state.revents & POLLHUP)) {
			events->items[kept++] = *event;
			continue;
		}
		events->lost_by_closed += lost_by(event);
		close(event->fd);
	}
	events->count = kept;
}

void thread_events_close(struct thread_events *events)
{
	vector_each (event, events)
		close(event->fd);
	vector_free(events);
}
