/* Puts each wait together with its stack, which an earlier sample has left in one of the thread's slots. See
 * convert/source/wait_records.h. A zeroed struct has seen no waits. */
#pragma once

#include "convert/resolve/wait_kinds.h"
#include "convert/source/records.h"

struct waits {
	bool are_recorded;
	struct int_map threads; /* to their slots */
	struct wait_kinds kinds;
	VECTOR(uint32_t) approximate_frames; /* by frame: the same one marked as approximate, plus one */
};

/* Takes every sample, once its frames are named. Returns false for one that only brings a stack, and is
 * therefore no sample to the views. */
bool waits_complete(struct waits *waits, const struct raw_sample *raw, struct sample *sample,
                    struct frame_table *table);
void waits_note_exit(struct waits *waits, int32_t tid);
void waits_free(struct waits *waits);
