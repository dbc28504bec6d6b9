/* The code object that a frame runs: its function's name and file, and the line of each instruction. */
#pragma once

#include "common/vm/cpython/cpython_frames.h"

/* One instruction of one code object. */
struct cpython_place {
	uint64_t name, file; /* strings. The name is qualified, as in "Cart.total", from 3.11 on */
	uint64_t lines;
	uint32_t first_line;
	int64_t offset; /* in the bytecode; negative if the frame points elsewhere */
	/* A hash for caches. It differs when the code has been freed and other code has taken its address. */
	uint64_t key;
};

enum cpython_place_kind {
	CPYTHON_PLACE_UNKNOWN, /* what the frame runs is no code object */
	CPYTHON_PLACE_SHIM,    /* the interpreter's own code, which tracebacks leave out too */
	CPYTHON_PLACE_FOUND,
};

enum cpython_place_kind cpython_find_place(const struct cpython *vm, const struct cpython_frame *frame,
                                           struct cpython_place *place);
/* It takes time in proportion to the offset. Returns 0 if the line is not known. */
uint32_t cpython_line(const struct cpython *vm, const struct cpython_place *place);
