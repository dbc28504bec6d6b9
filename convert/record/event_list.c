#include "convert/record/event_list.h"

#include <stdio.h>

#include "common/base/text.h"
#include "convert/read/perf/perf_header.h"
#include "convert/source/wait_records.h"

static const struct {
	const char *name, *list;
} groups[] = {
	{"wall", "cpu-clock,off-cpu"},
	{"all", "wall,alloc,live"},
};

/* The events that jitstack measures itself. */
static const char *const own_events[EVENT_KIND_COUNT] = {
	[EVENT_OFF_CPU] = OFF_CPU_EVENT,
	[EVENT_ALLOC] = "alloc",
	[EVENT_LIVE] = "live",
};

struct wanted_events {
	char perf_event[EVENT_NAME_SIZE];
	bool own[EVENT_KIND_COUNT];
};

static struct error *want_list(struct wanted_events *wanted, const char *list);

static struct error *want_event(struct wanted_events *wanted, const char *name)
{
	struct perf_event_attr attr;
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (text_equal(name, groups[i].name))
			return want_list(wanted, groups[i].list);
	for (size_t kind = 0; kind < ARRAY_SIZE(own_events); kind++) {
		if (own_events[kind] && text_equal(name, own_events[kind])) {
			wanted->own[kind] = true;
			return NULL;
		}
	}
	struct error *error = event_describe(&attr, name, DEFAULT_FREQUENCY);
	if (error)
		return error;
	if (*wanted->perf_event && !text_equal(name, wanted->perf_event))
		return error_new(NULL, "%s and %s cannot be combined: a recording takes one of perf's events",
		                 wanted->perf_event, name);
	snprintf(wanted->perf_event, sizeof(wanted->perf_event), "%s", name);
	return NULL;
}

static struct error *want_list(struct wanted_events *wanted, const char *list)
{
	AUTO_FREE char *names = xstrdup(list);
	struct error *error = NULL;
	for (char *rest = names, *name; !error && (name = strsep(&rest, ","));)
		error = *name ? want_event(wanted, name) : error_new(NULL, "an event's name is missing");
	return error;
}

/* `described_as` is a name that event_describe knows. */
static struct recorded_event *add_event(struct recorded_events *events, const char *name,
                                        const char *described_as, uint64_t frequency)
{
	struct recorded_event event = {.id = events->count + 1};
	snprintf(event.name, sizeof(event.name), "%s", name);
	error_free(event_describe(&event.attr, described_as, frequency));
	event.kind = perf_event_is_cpu_time(&event.attr) ? EVENT_CPU_TIME : EVENT_COUNTER;
	vector_push(events, event);
	return vector_last(events);
}

struct error *event_list_parse(struct recorded_events *events, const char *list, uint64_t frequency)
{
	struct wanted_events wanted = {0};
	struct error *error = want_list(&wanted, list ?: DEFAULT_EVENT);
	if (error)
		return error;
	if (*wanted.perf_event)
		add_event(events, wanted.perf_event, wanted.perf_event, frequency);
	else if (wanted.own[EVENT_OFF_CPU])
		add_event(events, RUNNING_STACKS_EVENT, DEFAULT_EVENT, frequency);
	else
		add_event(events, TRACKING_EVENT, TRACKING_EVENT, frequency);
	for (size_t kind = 0; kind < ARRAY_SIZE(own_events); kind++) {
		if (!wanted.own[kind])
			continue;
		struct recorded_event *event =
			add_event(events, own_events[kind], TRACKING_EVENT ":u", frequency);
		event->kind = kind;
		event->attr = event_without_tracking(&event->attr);
	}
	return NULL;
}
