/* The tables that tie code to functions and lines, as agents write them and the converter holds them. */
#pragma once

#include "common/base/buffer.h"

/* Where a row of a Java method comes from, if its class has an SMAP. The strings are offsets in the method's
 * texts, and 0 for none. */
struct row_origin {
	uint32_t file;
	uint32_t
		function; /* that the source's compiler has inlined here, for a call at the following place */
	uint32_t call_file, call_line;
};

struct line_row {
	uint32_t offset; /* where the row starts, in machine code or bytecode */
	uint32_t line;
	/* jitdump only. Being inlined goes in the discriminator, to tell a reader without the journal that
	 * the line is another function's. */
	bool inlined;
	const char *file;
	uint32_t column;          /* journal only; 0 if not known */
	struct row_origin origin; /* journal only */
};

/* One function's place in an inline tree. */
struct inline_scope {
	uint32_t caller;  /* the number of an earlier scope, counting from 1; 0 for the outermost */
	int32_t position; /* in its bytecode; negative if at its entry, or not known */
	uint64_t method_id;
	uint32_t line, column; /* 0 leaves them to the method's own table */
};

/* The scope of the instructions from the previous range's end up to this one's. */
struct scope_range {
	uint64_t end;
	uint32_t scope;
	bool approximate;
};

/* A caller's machine frame that a VM has moved from the stack into its heap. */
struct heap_frame {
	uint64_t pc;
	uint64_t handle,
		bytecode; /* of an interpreted one: its method, and at least the low 32 bits of its place */
};

/* What tells a script from other versions of its file. */
struct script_facts {
	uint64_t fingerprint;  /* see fingerprint.h */
	uint64_t loaded_after; /* CLOCK_REALTIME: its files were read no earlier than about then. 0 if not
	                          known */
	int32_t line_offset, column_offset; /* what V8 adds to lines, and to columns on the first */
	uint32_t line_count;
};

/* Appends a row to an array of them, unless it says what the last one does. */
void line_rows_add(struct buffer *rows, struct line_row row);
/* Sorts rows by offset, and keeps the order of equals. Quick if they are nearly in order, as Java's are. */
void line_rows_sort(struct line_row *rows, size_t count);
/* Appends the range that ends with an instruction whose scope is known. If the table `is_coarse`, it has only
 * calls and safepoints, and the instructions before are merely likely to share that scope. */
void scope_ranges_add(struct buffer *ranges, uint64_t end, uint32_t scope, bool is_coarse);
/* Where the ranges so far end. */
uint64_t scope_ranges_end(const struct buffer *ranges);
