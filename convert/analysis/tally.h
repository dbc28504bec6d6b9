/* The totals of one event in a profile, by function, line, tier, runtime and track. All figures are weights,
 * which are parts of the tally's `all`.
 *
 * A sample counts as `self` time of its innermost frame, and as `total` time of each function and line on its
 * stack, once each. It counts as `own` time of the innermost frame that is the user's own code, which is
 * thereby charged for the libraries, native code and kernel that it calls. */
#pragma once

#include "convert/analysis/ranking.h"
#include "convert/profile/profile.h"

struct tier_count {
	uint32_t owner; /* a function or a runtime */
	uint32_t tier;
	uint64_t weight; /* self */
};

/* A run in a tally's list, the largest count first. */
struct tier_counts {
	const struct tier_count *items;
	size_t count;
};

struct function_count {
	uint32_t function;
	uint64_t self, total, own, interpreted;     /* the last is part of the first */
	uint64_t approximate_self, approximate_own; /* the parts in which its frame is inferred */
	double self_squares, own_squares;           /* see sample_sum */
	struct tier_counts tiers;
};

struct line_count {
	uint32_t function, file, line;
	uint64_t self, total, own;
	uint64_t called;      /* it is the stack's innermost line of a library, a managed one if possible */
	uint64_t approximate; /* of the last two */
	uint64_t approximate_total;
};

struct runtime_count {
	uint32_t runtime;
	uint64_t weight;
	struct tier_counts tiers;
	bool has_compiled_code;
};

struct track_count {
	uint32_t track;
	uint64_t weight;
};

struct tally {
	uint32_t event, side;
	enum event_kind kind;
	enum event_unit unit;
	struct sample_sum all;
	uint64_t samples_of_other_events;
	VECTOR(struct function_count) functions; /* by the function's index */
	VECTOR(struct line_count) lines;
	/* Lines regardless of function, since one line may hold several. Each is named after its hottest
	 * function, and has no total. */
	VECTOR(struct line_count) whole_lines;
	VECTOR(struct track_count) tracks; /* by the track's index */
	struct runtime_count runtimes[RUNTIME_COUNT];
	uint64_t work[WORK_COUNT];
	VECTOR(struct tier_count) function_tiers, runtime_tiers;
};

enum { MOST_TALLIES = 8 };

/* One for each event of a profile, up to that many. The main event's is the first. */
struct tallies {
	struct tally *items;
	size_t count, capacity;
};

/* It counts the side's main event, unless the side has `preferred_event`. */
void tally_count(struct tally *tally, const struct profile *profile, uint32_t side, uint32_t preferred_event);
void tally_free(struct tally *tally);
bool tally_has_entry(const struct tally *tally, const struct profile *profile, const struct entry *entry);

struct tallies tally_each_event(const struct profile *profile);
void tallies_free(struct tallies *tallies);
/* The site that has the stack's own time; NULL if there is none. */
const uint32_t *find_own_site(const struct profile *profile, struct stack stack);

/* True for waits and memory, which are told in their unit and not in samples. */
static inline bool tally_has_amounts(const struct tally *tally)
{
	return tally->kind != EVENT_CPU_TIME && tally->kind != EVENT_COUNTER;
}

/* A weight in the event's unit, or as a number of samples. */
struct amount_text tally_amount(const struct tally *tally, uint64_t weight);

/* True if most of a row's weight has an inferred name or line. Every table marks such rows. */
static inline bool is_mostly_inferred(uint64_t approximate, uint64_t weight)
{
	return approximate * 2 > weight;
}

static inline bool line_is_mostly_inferred(const struct line_count *line)
{
	return is_mostly_inferred(line->approximate, line->own + line->called);
}

/* The thresholds above which a report remarks on a function. The viewer gets the same figures. */
enum { NOTABLE_PERCENT = 1, NOTABLE_SAMPLES = 10, NOTABLE_VERSIONS = 6 };
/* True if the function is hot but still runs mostly in the interpreter. */
bool tally_is_stuck(const struct tally *tally, const struct profile *profile,
                    const struct function_count *count);
