/* The stacks of a page. Samples that have the same frames but other traits, such as the kind of their wait,
 * get a stack each, so that the viewer can choose and colour samples by their stacks alone. */
#pragma once

#include "convert/profile/profile.h"
#include "convert/write/json_stream.h"

struct page_stacks {
	const struct profile *profile;
	struct intern_table traits;
	VECTOR(struct page_stack) list;
	uint32_t *of_entry; /* indexes in the list */
};

/* The profile must outlive them. */
void page_stacks_init(struct page_stacks *stacks, const struct profile *profile);
/* The distinct traits, as one member. */
void put_traits(struct json_stream *json, const struct page_stacks *stacks);
void put_stacks(struct buffer *out, const struct page_stacks *stacks);
void page_stacks_free(struct page_stacks *stacks);
