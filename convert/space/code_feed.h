/* Plays a source's loads, moves and unloads into a process's map of live code, in step with the samples.
 * That needs the dump's times in the recording's clock, which the feed works out. */
#pragma once

#include "common/base/clock.h"
#include "convert/space/code.h"
#include "convert/space/origin.h"

/* An agent that starts afresh, as after a failed exec, takes at most this long. */
#define FEED_RESTART_TIME (SECOND / 2)

/* What happens to a source, in this order if at all. */
enum feed_stage {
	FEED_WHOLE,
	FEED_HAS_LOST_RECORDS,
	FEED_ENDED,
	FEED_LONG_ENDED, /* by now an agent that starts afresh has done so */
};

struct code_feed {
	struct code_source *source;
	const struct time_conversion *conversion; /* if the dump counts processor cycles */
	uint64_t shift;                           /* added to the dump's times; it wraps */
	bool exact;                               /* else the order of loads and samples is an estimate */
	bool has_clock;                           /* the three above are chosen, which takes a first entry */
	uint64_t marked;                          /* when the process mapped the dump, or 0 */
	int32_t only_pid;                         /* a forked child reads just its own entries; else 0 */
	size_t next_entry, next_unload;
	enum feed_stage stage;
};

/* The source must have a timeline. `born` is when the process began, and `marked` when it mapped the dump;
 * either is 0 if unknown. */
struct code_feed code_feed_start(struct code_source *source, const struct origin *origin, uint64_t born,
                                 uint64_t marked);
/* For a source that has grown, and may have been empty before. */
void code_feed_choose_clock(struct code_feed *feed, const struct origin *origin, uint64_t born);
/* The feed for a child that is forked now. */
struct code_feed code_feed_fork(const struct code_feed *feed, int32_t child);

/* The recording's time for one of the dump's. */
uint64_t code_feed_time(const struct code_feed *feed, uint64_t dump_time);
/* When the next change is due; UINT64_MAX if there is none. */
uint64_t code_feed_next_time(const struct code_feed *feed);
void code_feed_advance(struct code_feed *feed, uint64_t time, struct range_map *live);
/* The first load still to come that covers `address`, looking no further than `until`; or NULL. */
struct code_slot *code_feed_upcoming(const struct code_feed *feed, uint64_t address, uint64_t until);
