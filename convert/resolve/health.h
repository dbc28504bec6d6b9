/* How far a profile can be trusted, and what would improve it most. A zeroed struct has seen nothing. */
#pragma once

#include "convert/resolve/idle.h"
#include "convert/resolve/sample.h"

/* What can be wrong with a sample. health_text.c describes each. */
enum flaw {
	FLAW_NO_STACK,
	FLAW_UNSAMPLED,
	FLAW_LOST,
	FLAW_MISSING_FRAMES,
	FLAW_NEEDS_STACK_COPY,
	FLAW_TRUNCATED,
	FLAW_CUT_EARLY,
	FLAW_BROKEN_CALLCHAIN,
	FLAW_BROKEN_WALK,
	FLAW_UNNAMED_JIT,
	FLAW_UNNAMED_KERNEL,
	FLAW_UNNAMED_NATIVE,
	/* The causes of an approximate frame, which only a recording tells. */
	FLAW_DOUBTFUL_CODE,
	FLAW_GUESSED_CALLER,
	FLAW_JOINED_STACK,
	FLAW_UNPAIRED_SIDE_STACK,
	FLAW_BORROWED_KERNEL_FRAMES,
	FLAW_LATE_AGENT,
	FLAW_TIER_LACKS_POSITIONS,
	FLAW_INFERRED_LINE,
	FLAW_APPROXIMATE, /* for any cause */
	FLAW_COUNT,
};

/* Which decides what can be known of a profile, and what can be advised. */
enum profile_maker { MADE_BY_PERF, MADE_BY_JITSTACK, STORED_AS_JSONL, STORED_AS_FOLDED };

struct health {
	enum profile_maker maker;
	bool jit_frames_only;
	bool samples_threads; /* and not only objects */
	uint64_t samples, malformed_samples;
	uint64_t dead_objects;                  /* that were sampled for `live`, and so are no samples */
	uint64_t lost_in_buffers, lost_samples; /* perf may report one loss both ways */
	uint64_t frames, named_frames, jit_frames, named_jit_frames;
	uint64_t ends[END_COUNT];
	uint64_t flawed[FLAW_COUNT];        /* samples */
	const char *remedies[FLAW_COUNT];   /* where a language or a compiler has one of its own */
	VECTOR(uint64_t) unnamed_by_module; /* samples, by the string of their innermost frame's module */
	uint64_t cpu_time, unsampled_time;  /* the second is part of the first */
	VECTOR(uint16_t) traits;            /* by frame: see health.c */

	/* To tell how large a copy the truncated stacks need. */
	struct int_map stack_roots;  /* by thread: the stack pointer in its outermost frame */
	struct int_map deepest_cuts; /* by thread: the lowest stack pointer of a truncated sample */
	uint32_t copy_size;
	bool copy_was_full; /* of the sample that is being added */
	struct idle_times idle;
	const char *advice_on_jit_files; /* if they end early, which outweighs every flaw; else NULL */
};

void health_add(struct health *health, const struct sample *sample, enum event_kind kind,
                const struct frame_table *table);

struct walk_extent {
	uint64_t first_sp, last_sp;
	uint32_t copy_size; /* that the event asks for */
	bool copy_is_full;
};

/* For an unwound sample, before health_add. */
void health_add_walk(struct health *health, const struct sample *sample, struct walk_extent walk);
static inline uint64_t health_lost(const struct health *health)
{
	return MAX(health->lost_in_buffers, health->lost_samples);
}

/* A few lines of text. Names in it come from the profiled program. The caller frees it. */
char *health_describe(const struct health *health, const struct frame_table *table);
void health_free(struct health *health);
