/* What the public reader shares between its two sources of stacks. */
#pragma once

#pragma GCC visibility push(default)
#include "jitstack/reader.h"
#pragma GCC visibility pop

#include "common/base/warnings.h"
#include "convert/symbol/frame.h"

/* The first member of each source's own reader. */
struct jitstack_reader {
	/* Adds the next stack's frames and fills in the rest of `stack`, or else ends the reader. */
	void (*read)(struct jitstack_reader *reader);
	void (*release)(struct jitstack_reader *reader);
	const struct frame_table *table;
	const struct warnings *warnings;

	char *path, *symfs, *jit_dir, *error; /* each may be NULL */
	bool has_ended;
	VECTOR(struct jitstack_frame *) known_frames; /* by id */
	VECTOR(const struct jitstack_frame *) frames;
	VECTOR(uint64_t) addresses;
	struct jitstack_stack stack;
};

/* `size` is that of the source's own reader. */
void *reader_new(size_t size, const char *path, const struct jitstack_reader_options *options);
void reader_add_frame(struct jitstack_reader *reader, uint32_t id, uint64_t address);
/* Takes the error over, which may be NULL. */
void reader_end(struct jitstack_reader *reader, struct error *error);
