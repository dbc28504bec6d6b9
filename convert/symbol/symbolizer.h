/* Turns physical frames into the frames that users see. Each distinct place is worked out once. */
#pragma once

#include "convert/symbol/jit.h"
#include "convert/symbol/kernel.h"
#include "convert/symbol/native.h"
#include "convert/symbol/original.h"

/* What an output has no use for need not be read. */
struct symbol_needs {
	bool lines;
	enum native_detail native_detail;
	bool generated_positions; /* leaves source maps unread */
};

struct symbolizer {
	struct frame_table table;
	struct jit_symbols jit;
	struct native_symbols native;
	struct kernel_symbols kernel;
	struct original_sources originals;
	struct int_map owner_numbers, known_places, known_kernel_places;
	VECTOR(uint32_t) known_code; /* by code whose places are all alike: where its expansion starts */
	VECTOR(uint32_t) expansions; /* runs of frame ids, each after its length */
	struct frame_list scratch;
};

/* Frame ids, innermost first. Valid until the next call of symbolize. */
struct expansion {
	const uint32_t *frames;
	size_t count;
};

void symbolizer_init(struct symbolizer *symbolizer, const struct space *space, struct symbol_needs needs);
struct expansion symbolize(struct symbolizer *symbolizer, const struct physical_frame *frame);
/* The frames at a place in JIT code, or of its function as a whole, for writers that describe all of it. */
struct frame symbolize_innermost(struct symbolizer *symbolizer, struct code *code, uint64_t offset);
struct frame symbolize_function(struct symbolizer *symbolizer, const struct code *code);
void symbolizer_free(struct symbolizer *symbolizer);
