/* The line tables in a jitdump, for code that has no journal. A row that cannot be trusted loses its line. */
#pragma once

#include "convert/symbol/frame.h"

struct jit_row {
	uint64_t offset;             /* where it starts */
	uint32_t file, line, column; /* the line is 0 where it is not known */
};

struct jit_lines {
	VECTOR(struct jit_row) rows; /* by offset */
	bool approximate;            /* some rows may be those of inlined functions */
};

/* Reads the code's table as perf defines it. `function` is what the code's name says. */
void jit_lines_read(struct jit_lines *lines, const struct code *code, const struct frame *function,
                    struct intern_table *strings);
/* Reads a table of another dialect. `decode` gets each row with its offset and line set, and completes it. */
typedef void jit_row_decoder(void *context, const struct jitdump_row *stored, struct jit_row *row);
void jit_lines_decode(struct jit_lines *lines, const struct code *code, jit_row_decoder *decode,
                      void *context);
/* NULL before the first row. */
const struct jit_row *jit_lines_find(const struct jit_lines *lines, uint64_t offset);
