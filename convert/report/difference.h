/* A comparison of two profiles, in each of its forms. */
#pragma once

#include "convert/analysis/comparison.h"
#include "convert/analysis/sources.h"
#include "convert/io/output.h"

struct difference {
	const struct comparison *comparison;
	struct profile *profile;
	const struct input *inputs; /* one for each side */
	const char *title;
	struct sources *sources; /* of the later side */
	/* The other events that both sides recorded. Only the tables have them. */
	VECTOR(struct comparison) others;
	uint64_t runnable_time[SIDE_COUNT]; /* that was left out, with the waits that have no stack */
	size_t limit;                       /* of the rows of each list */
};

/* A sentence on how the main event's total has changed, for the caller to free. */
char *difference_describe_total(const struct difference *difference);

void difference_write_text(const struct difference *difference, struct output *output);
void difference_write_json(const struct difference *difference, struct output *output);
/* Differential flame graphs. A frame's width is the mean of its two shares, so that what has gone stays in
 * view. */
void difference_write_svg(const struct difference *difference, struct output *output);
void difference_write_html(const struct difference *difference, struct output *output);
