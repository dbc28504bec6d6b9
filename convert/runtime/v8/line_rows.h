/* Sorts out the line tables that V8 writes for optimised code, in which the rows of inlined functions are
 * mixed with the function's own. They carry the caller's file (Node 22), the previous row's (26) or garbage
 * (18, 20, 24), so a row must be judged by its position. */
#pragma once

#include "convert/symbol/frame.h"

struct jit_lines;

struct v8_function_start {
	uint64_t file_and_line;
	uint32_t column;
	const struct jitdump *dump;
	const struct jitdump_entry *sparkplug; /* whose table has the function's own positions; or NULL */
};

/* Where the functions of V8's dumps start. A zeroed table is empty. */
struct v8_functions {
	struct int_map listed_sources;
	VECTOR(struct v8_function_start) starts;
};

/* Takes the line from each row that is not the function's own. `function` is what the code's name says. */
void v8_keep_own_rows(struct v8_functions *functions, const struct code *code, const struct frame *function,
                      struct jit_lines *lines, struct intern_table *strings);
void v8_functions_free(struct v8_functions *functions);
