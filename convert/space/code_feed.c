#include "convert/space/code_feed.h"

#include "common/base/clock.h"

/* A header's time counts if it is at most this long before the first load. V8's is of another clock. */
#define HEADER_LEAD (600 * SECOND)
/* A dump whose times are this far ahead of its marker does not use the monotonic clock. */
#define IMPLAUSIBLE_LEAD (SECOND * 86400 * 365)

/* A producer writes its header at most this long after it maps the dump. */
#define MARKER_LEAD (2 * SECOND)

enum { UPCOMING_ENTRIES_TRIED = 1 << 16 };

uint64_t code_feed_time(const struct code_feed *feed, uint64_t dump_time)
{
	return feed->conversion ? time_conversion_apply(feed->conversion, dump_time)
	                        : dump_time + feed->shift;
}

/* When the dump was begun, in its own clock. */
static uint64_t start_time(const struct jitdump *dump)
{
	uint64_t first = dump->entries.items[0].time;
	return first - dump->framed.time < HEADER_LEAD ? dump->framed.time : first;
}

/* In a time namespace, a producer's monotonic clock is not the kernel's. Our agents allow for that. Without a
 * header of the same clock, a late first load may be just that, except in V8, which starts with its builtins.
 */
static bool is_shifted(const struct code_source *source, uint64_t born, uint64_t marked)
{
	const struct jitdump *dump = source->dump;
	uint64_t start = start_time(dump);
	bool is_start = start == dump->framed.time || jitdump_is_written_by_v8(dump);
	return marked && !source->journal && is_start &&
	       (start > marked + MARKER_LEAD || start + MARKER_LEAD < born);
}

static bool has_monotonic_times(const struct jitdump *dump, uint64_t born, uint64_t marked)
{
	uint64_t first = dump->entries.items[0].time, last = vector_last(&dump->entries)->time;
	if (!last || (dump->flags & JITDUMP_FLAG_ARCH_TIMESTAMP))
		return false;
	/* Without a marker, times from before the process's birth mean a stale file, not another clock. */
	return (!marked || last >= born) && first < MAX(born, marked) + IMPLAUSIBLE_LEAD;
}

/* A producer writes the header and maps the marker at one moment, which is thus known in both clocks. */
static uint64_t estimate_shift(const struct jitdump *dump, uint64_t marked)
{
	if (!marked || (dump->flags & JITDUMP_FLAG_ARCH_TIMESTAMP))
		return 0;
	return marked - start_time(dump);
}

void code_feed_choose_clock(struct code_feed *feed, const struct origin *origin, uint64_t born)
{
	const struct jitdump *dump = feed->source->dump;
	uint64_t marked = feed->marked;
	if (feed->has_clock || !dump || !dump->entries.count)
		return;
	feed->has_clock = true;
	if ((dump->flags & JITDUMP_FLAG_ARCH_TIMESTAMP) && origin->provenance->time_conversion.multiplier) {
		feed->conversion = &origin->provenance->time_conversion;
	} else if (!origin_has_monotonic_clock(origin) || !has_monotonic_times(dump, born, marked) ||
	           is_shifted(feed->source, born, marked)) {
		feed->exact = false;
		feed->shift = estimate_shift(dump, marked);
		warnings_add(
			origin->warnings,
			"%s: its times are not in the recording's clock, so frames at reused addresses are approximate; %s",
			feed->source->path,
			origin_has_monotonic_clock(origin)
				? "its producer should use CLOCK_MONOTONIC, outside any time namespace"
				: "record with `perf record -k 1`");
		return;
	}
	/* What is older than the process belongs to an earlier one with the same pid. */
	while (!marked && feed->next_entry < dump->entries.count &&
	       code_feed_time(feed, dump->entries.items[feed->next_entry].time) < born)
		feed->next_entry++;
}

struct code_feed code_feed_start(struct code_source *source, const struct origin *origin, uint64_t born,
                                 uint64_t marked)
{
	struct code_feed feed = {.source = source, .exact = true, .marked = marked};
	code_feed_choose_clock(&feed, origin, born);
	return feed;
}

static bool has_several_writers(const struct code_source *source)
{
	return source->dump && source->dump->has_several_writers;
}

struct code_feed code_feed_fork(const struct code_feed *feed, int32_t child)
{
	struct code_feed copy = *feed;
	copy.only_pid = child;
	copy.next_unload = SIZE_MAX;
	if (!has_several_writers(feed->source))
		copy.next_entry = feed->source->entry_count;
	return copy;
}

static uint64_t next_entry_time(const struct code_feed *feed)
{
	const struct jitdump_entries *timeline = feed->source->timeline;
	return feed->next_entry < timeline->count
	               ? code_feed_time(feed, timeline->items[feed->next_entry].time)
	               : UINT64_MAX;
}

static uint64_t next_unload_time(const struct code_feed *feed)
{
	const struct journal *journal = feed->source->journal;
	return journal && feed->next_unload < journal->unloads.count
	               ? code_feed_time(feed, journal->unloads.items[feed->next_unload].time)
	               : UINT64_MAX;
}

/* What happens to a parent's source after a fork does not touch the child's copy of the code. */
static uint64_t stage_time(const struct code_feed *feed, enum feed_stage stage)
{
	const struct code_source *source = feed->source;
	uint64_t time =
		stage == FEED_HAS_LOST_RECORDS ? MIN(source->lost_from, source->end.time) : source->end.time;
	if (time == UINT64_MAX || stage > FEED_LONG_ENDED || (feed->only_pid && !has_several_writers(source)))
		return UINT64_MAX;
	return code_feed_time(feed, time) +
	       (stage == FEED_LONG_ENDED && source->end.cause != JOURNAL_END_CAP ? FEED_RESTART_TIME : 0);
}

uint64_t code_feed_next_time(const struct code_feed *feed)
{
	uint64_t entry = next_entry_time(feed), unload = next_unload_time(feed),
		 stage = stage_time(feed, feed->stage + 1);
	return MIN(MIN(entry, unload), stage);
}

static bool is_ours(const struct code_feed *feed, const struct jitdump_entry *entry)
{
	const struct jitdump *dump = feed->source->dump;
	if (feed->only_pid)
		return entry->pid == (uint32_t)feed->only_pid;
	return !has_several_writers(feed->source) || entry->pid == dump->framed.pid ||
	       entry->pid == dump->entries.items[0].pid;
}

void code_feed_advance(struct code_feed *feed, uint64_t time, struct range_map *live)
{
	for (uint64_t due; (due = code_feed_next_time(feed)) <= time && due != UINT64_MAX;) {
		if (stage_time(feed, feed->stage + 1) == due) {
			feed->stage++;
		} else if (next_unload_time(feed) == due) {
			const struct journal_unload *unload =
				&feed->source->journal->unloads.items[feed->next_unload++];
			range_map_evict(live, unload->address, range_end(unload->address, unload->size ?: 1));
		} else if (is_ours(feed, &feed->source->timeline->items[feed->next_entry++])) {
			code_source_apply(feed->source, feed->next_entry - 1, live);
		}
	}
}

struct code_slot *code_feed_upcoming(const struct code_feed *feed, uint64_t address, uint64_t until)
{
	const struct jitdump_entries *timeline = feed->source->timeline;
	size_t end = MIN(timeline->count, feed->next_entry + UPCOMING_ENTRIES_TRIED);
	for (size_t i = feed->next_entry; i < end && code_feed_time(feed, timeline->items[i].time) <= until;
	     i++) {
		const struct jitdump_entry *entry = &timeline->items[i];
		if (address - entry->address < entry->size && is_ours(feed, entry))
			return entry->is_move ? NULL : code_source_slot(feed->source, i);
	}
	return NULL;
}
