/* A stack as a flame graph shows it: a list of labels from the root, where frames that differ only in their
 * line, tier or address are one. A zeroed table is empty. */
#pragma once

#include "convert/profile/weight.h"
#include "convert/write/escape.h"

struct labels {
	enum text_use use;
	struct intern_table texts; /* escaped for that use */
	VECTOR(uint32_t) by_frame, by_string;
	VECTOR(uint32_t) path;          /* the last stack's labels. The first is the event's */
	VECTOR(struct sample_sum) sums; /* of each event's samples, by its label */
	bool has_several_events;
	uint32_t first_event;
};

/* Adds the sample to `sums`, and sets `path`. After the event comes "[truncated]" if the root is missing, and
 * then a label for each frame, and one for the kind of a wait or the type of an allocation. */
void labels_of_sample(struct labels *labels, const struct frame_table *table, const struct sample *sample);
void labels_free(struct labels *labels);
