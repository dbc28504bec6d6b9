/* What a recording or a snapshot says of where it was made: the machine, the clock, and the build IDs of its
 * files. A zeroed struct says nothing, and is taken to be of this machine and of the monotonic clock. */
#pragma once

#include "common/base/intern.h"
#include "common/base/vector.h"
#include "convert/read/build_id.h"

/* Turns the processor's cycle counter into the recording's clock. The multiplier is 0 if that is not known.
 */
struct time_conversion {
	uint64_t shift, multiplier, zero, cycles, mask;
};

enum run_extent {
	RUN_UNKNOWN,
	RUN_WHOLE, /* a command from its start until it ended by itself, which is a fixed amount of work */
	RUN_PART,  /* any other stretch of time */
	RUN_EXTENT_COUNT,
};

/* As JSON Lines has them. That of RUN_UNKNOWN is empty. */
extern const char *const run_extent_names[RUN_EXTENT_COUNT];

/* When a program was recorded, and how much of it. Stored profiles keep this too. */
struct run_facts {
	int64_t wall_clock_offset; /* from a sample's time to nanoseconds since 1970; 0 if not known */
	enum run_extent extent;
};

struct provenance {
	/* As uname gives them. Each is borrowed, and NULL or empty if unknown. */
	const char *host_name, *kernel_release, *machine;
	bool has_other_clock; /* some samples have no time, or not that of CLOCK_MONOTONIC */
	struct time_conversion time_conversion;
	struct run_facts run;
	/* Not 0 if our recorder has unwound the samples. The file of their stacks carries the same number. */
	uint64_t stacks_id;
	/* For the files whose mappings carry no build ID of their own. */
	struct intern_table paths;
	VECTOR(struct build_id) build_ids; /* by the path's id */
};

void provenance_add_build_id(struct provenance *provenance, const char *path, struct build_id id);
/* Its size is 0 if the path has none. */
struct build_id provenance_build_id(struct provenance *provenance, const char *path);
void provenance_free(struct provenance *provenance);

uint64_t time_conversion_apply(const struct time_conversion *conversion, uint64_t counter);
