/* The filters that choose and rename a sample's frames. They never leave a sample out. */
#pragma once

#include "convert/resolve/sample.h"

enum plumbing {
	PLUMBING_SHOWN,
	PLUMBING_MARKED,
	/* Folded only in samples that have side-stack frames, where plumbing is most of the stack. */
	PLUMBING_FOLDED_IN_SIDE_STACKS,
	PLUMBING_FOLDED,
};

/* Zeroed options change nothing. */
struct shaping_options {
	enum plumbing plumbing;
	bool managed_only, without_async;
	bool by_line, by_tier; /* each becomes part of a frame's name */
};

struct shaping {
	struct shaping_options options;
	struct frame_table *table;
	VECTOR(struct shaped_frame) by_frame;
};

void shape_sample(struct shaping *shaping, struct sample *sample);
void shaping_free(struct shaping *shaping);
