#include "convert/source/event.h"

#include "common/base/text.h"

static const struct {
	enum event_unit unit;
	const char *noun;
	const char *names[2]; /* how the names of such events begin */
} kinds[EVENT_KIND_COUNT] = {
	[EVENT_COUNTER] = {UNIT_COUNT},
	[EVENT_CPU_TIME] = {UNIT_NANOSECONDS, "CPU time", {"cpu-clock", "task-clock"}},
	[EVENT_OFF_CPU] = {UNIT_NANOSECONDS, "waiting time", {"off-cpu"}},
	[EVENT_WALL] = {UNIT_NANOSECONDS, "wall-clock time", {"wall"}},
	[EVENT_ALLOC] = {UNIT_BYTES, "allocations", {"alloc"}},
	[EVENT_LIVE] = {UNIT_BYTES, "live objects", {"live"}},
};

const char *const wait_kind_names[WAIT_KIND_COUNT] = {
	[WAIT_NONE] = "",       [WAIT_LOCK] = "lock", [WAIT_SLEEP] = "sleep",       [WAIT_IO] = "io",
	[WAIT_GVL] = "gvl",     [WAIT_GC] = "gc",     [WAIT_RUNNABLE] = "runnable", [WAIT_IDLE] = "idle",
	[WAIT_OTHER] = "other",
};

enum event_kind event_kind_by_name(const char *name)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++)
		for (size_t i = 0; i < ARRAY_SIZE(kinds->names) && kinds[kind].names[i]; i++)
			if (text_after(name, kinds[kind].names[i]))
				return kind;
	return EVENT_COUNTER;
}

const char *event_kind_noun(enum event_kind kind)
{
	return kinds[kind].noun;
}

const char *event_unit_name(enum event_unit unit)
{
	static const char *const names[] = {
		[UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
	return names[unit];
}

static size_t count_up_to(const struct events *events, uint32_t name)
{
	return vector_count_up_to(events, name, name);
}

/* The list is in the order of the names' numbers, which is that of their first use. */
void events_add(struct events *events, uint32_t name, enum event_kind kind)
{
	size_t at = count_up_to(events, name);
	if (at && events->items[at - 1].name == name)
		return;
	vector_reserve(events, events->count + 1);
	memmove(events->items + at + 1, events->items + at, (events->count++ - at) * sizeof(struct event));
	events->items[at] = (struct event){name, kind, kinds[kind].unit};
}

struct event events_find(const struct events *events, uint32_t name)
{
	size_t at = count_up_to(events, name);
	return at && events->items[at - 1].name == name ? events->items[at - 1] : (struct event){name};
}

void events_free(struct events *events)
{
	vector_free(events);
}
