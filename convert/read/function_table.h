/* Where a file's functions start, from the sorted table of .eh_frame_hdr, which stripping leaves. */
#pragma once

#include "convert/read/elf_file.h"

/* A run of a file's bytes, or of its addresses. */
struct file_span {
	uint64_t start, end;
};

/* From the function's start to the next one's. Empty if the table does not say. */
struct file_span function_around(const struct elf_file *file, uint64_t address);
/* The longest run of code that has no call frame information. */
struct file_span largest_gap_between_functions(const struct elf_file *file);
