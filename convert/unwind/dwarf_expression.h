/* Evaluates the DWARF expressions that call frame information uses. */
#pragma once

#include <elfutils/libdw.h>

#include "common/vm/memory.h"
#include "convert/arch/architecture.h"

struct dwarf_expression {
	Dwarf_Op *operations;
	size_t count;
};

struct dwarf_context {
	const struct architecture *architecture;
	const struct registers *registers;
	const struct memory *memory;
	uint64_t frame_address;
};

/* False if it needs something unknown, or uses an operation that no compiler emits for frames. */
bool dwarf_evaluate(const struct dwarf_expression *expression, const struct dwarf_context *context,
                    uint64_t *result);
