/* Names JIT code and interpreted frames: from the journal's inline trees and method table where there is one,
 * else from the code's name and the dump's line table. A zeroed struct is ready for use. */
#pragma once

#include "convert/symbol/jit_lines.h"
#include "convert/unwind/walk.h"

struct jit_symbols {
	bool without_lines; /* spares reading the dump's line tables */
	VECTOR(struct code_symbols *) by_code;
	struct frame_list methods;        /* with no kind and no position */
	struct int_map method_numbers;    /* from a method to its place among those, from 1 */
	void *line_caches[RUNTIME_COUNT]; /* of each runtime's read_lines */
};

/* Appends the frames at a place in JIT code, innermost first. There is always at least one. */
void jit_frames(struct jit_symbols *jit, const struct physical_frame *physical, struct intern_table *strings,
                struct frame_list *frames);
/* The frame for the function that the code was compiled from, with no position. */
struct frame jit_function(struct jit_symbols *jit, const struct code *code, struct intern_table *strings);
/* Visits each offset in the code at which the innermost source line may change, in order. */
void jit_each_line_start(struct jit_symbols *jit, const struct code *code, struct intern_table *strings,
                         void (*visit)(void *context, uint64_t offset), void *context);
void jit_symbols_free(struct jit_symbols *jit);
