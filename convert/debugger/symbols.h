/* Which pieces of generated code get a symbol for a debugger. */
#pragma once

#include "convert/backtrace/inspection.h"

struct symbol {
	uint64_t start, size;
	uint64_t identity; /* differs if other code comes to the same place */
	/* The rest is for generated code that the VM does not describe. Only an instruction that a
	 * stack is at gets a symbol there, which says what the walk found. */
	bool is_one_place;
	uint32_t frame;      /* in the symbolizer's table, or 0 */
	uint32_t frame_size; /* with the return address; 0 if not known */
	bool saves_frame_pointer;
};

struct symbols {
	struct symbol *items;
	size_t count, capacity;
};

/* Its start and size, which are 0 if the address is not in generated code. */
struct symbol symbol_at(struct process *process, uint64_t address);
/* All that the VM lists, and all that a stack is in. By address, and none overlaps another. */
struct symbols symbols_list(struct inspection *inspection);
