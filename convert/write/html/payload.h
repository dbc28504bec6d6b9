/* What the viewer is given: a JSON document, a NUL, and then the large tables as ULEB128 numbers.
 * viewer/load.js reads it, and the two change together. */
#pragma once

#include "convert/analysis/comparison.h"
#include "convert/analysis/sources.h"
#include "convert/write/json_stream.h"

struct page {
	const char *title;
	struct profile *profile;
	const struct input *inputs; /* one for each side of the profile */
	struct shaping_options view;
	/* Exactly one of the next two members is set. */
	struct sources *sources;
	const struct comparison *comparison;
};

void put_payload(struct buffer *out, const struct page *page);
/* The source around the sampled lines, as one member. */
void put_excerpts(struct json_stream *json, const struct page *page);
