/* What the viewer is given: a JSON document, a NUL, and then the large tables as ULEB128 numbers.
 * viewer/load.js reads it, and the two change together. */
#pragma once

#include "convert/analysis/comparison.h"
#include "convert/analysis/sources.h"
#include "convert/write/json_stream.h"

struct page_comparison {
	const struct comparison *comparison;
	char *totals; /* how they changed, in a sentence */
};

struct page {
	const char *title;
	struct profile *profile;
	const struct input *inputs; /* one for each side of the profile */
	struct shaping_options view;
	struct sources *sources;                   /* of the last side */
	const struct page_comparison *comparisons; /* one for each event; none for a single profile */
	size_t comparison_count;
	bool shows_idle; /* when it opens */
};

void put_payload(struct buffer *out, const struct page *page);
/* The source around the sampled lines, as one member. */
void put_excerpts(struct json_stream *json, const struct page *page);
