/* Builds the DWARF for one generated ELF file: a single unit with its functions, what is inlined in them, and
 * their line table. A zeroed builder is empty. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/intern.h"

struct dwarf_lines {
	struct intern_table files;
	struct buffer functions, program;
	struct intern_table inlined_names;
	VECTOR(uint32_t) origin_offsets; /* by a name's id */
	struct buffer origins, ranges;
	struct buffer inlined; /* in the open function */
	/* The line program's state in the open function. */
	uint64_t address;
	uint32_t file, line;
	bool has_rows;
};

struct dwarf_sections {
	struct buffer abbrev, info, line, aranges, ranges;
};

struct dwarf_range {
	uint64_t start, end;
};

struct dwarf_call {
	const char *callee, *file;
	uint32_t line;
};

/* Rows go by rising address, and the function that they belong to ends them. Line 0 means that none is
 * known. */
void dwarf_lines_add_row(struct dwarf_lines *lines, uint64_t address, const char *file, uint32_t line);
/* Repeats the last row, as the place for the function's breakpoint. */
void dwarf_lines_end_prologue(struct dwarf_lines *lines, uint64_t address);
/* Opens an inlined call. Calls that are opened before it is closed are nested in it. */
void dwarf_lines_open_inlined(struct dwarf_lines *lines, const struct dwarf_call *call,
                              const struct dwarf_range *ranges, size_t count);
void dwarf_lines_close_inlined(struct dwarf_lines *lines);
void dwarf_lines_end_function(struct dwarf_lines *lines, const char *name, uint64_t start, uint64_t size);
/* Empties the builder into sections for code that spans the given range. */
void dwarf_lines_finish(struct dwarf_lines *lines, uint64_t start, uint64_t size,
                        struct dwarf_sections *sections);
void dwarf_lines_free(struct dwarf_lines *lines);
void dwarf_sections_free(struct dwarf_sections *sections);
