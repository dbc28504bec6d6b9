/* Records the code that an isolate has when the agent starts to follow it.
 *
 * V8's own listing walks the whole heap, twice and in one go. This one goes from the isolate's tables to its
 * builtins, scripts and functions, and then searches the code range for the rest. So its cost follows the
 * amount of code, and it can stop at any point and let the program run. V8 lists the code only if its layout
 * is not known, or a stripped binary hides the builtins' names.
 *
 * Call each function on the isolate's thread, and all but the last inside a HandleScope. */
#pragma once

#include "agent/v8/host.h"
#include "common/vm/v8/v8_roots.h"

/* It holds no address in the heap, since the collector runs between its steps. */
struct listing {
	const struct v8_host *host;
	void *isolate;
	unsigned round;
	struct v8_roots roots; /* zero if they were not found */
	bool is_by_v8;
	uint64_t first_index;          /* of the loads since it began */
	struct address_range builtins; /* empty until they are listed */
	uint64_t scripts_left, next_function;
	int32_t script_id;                      /* whose function that is */
	int32_t counted_script_id;              /* the last one whose lines were counted */
	uint64_t next_address, last_used_chunk; /* in the code range */
	unsigned searches;                      /* of that range, so far */
	unsigned moves_before;                  /* the latest search */
};

/* From now on, the isolate's new and moved code is recorded. Listings of one `round` go into the same files,
 * and have what isolates share only once; 0 is a round of its own. */
void listing_begin(struct listing *listing, const struct v8_host *host, void *isolate, unsigned round);
/* Works until the deadline, by clock_now. True once all is listed. */
bool listing_continue(struct listing *listing, uint64_t deadline);
/* For an isolate that is ending: stops following it, and records that its code is gone. */
void listing_retract(const struct listing *listing);
