/* The line tables in a jitdump, for code that has no journal. Producers' known faults are corrected here, and
 * rows that cannot be trusted lose their line. */
#pragma once

#include "convert/runtime/v8/line_rows.h"

struct jit_row {
	uint64_t offset;             /* where it starts */
	uint32_t file, line, column; /* the line is 0 where it is not known */
};

struct jit_lines {
	VECTOR(struct jit_row) rows; /* by offset */
	bool approximate;            /* some rows may be those of inlined functions */
};

/* `function` is what the code's name says. */
void jit_lines_read(struct jit_lines *lines, const struct code *code, const struct frame *function,
                    struct v8_functions *functions, struct intern_table *strings);
/* NULL before the first row. */
const struct jit_row *jit_lines_find(const struct jit_lines *lines, uint64_t offset);
