/* The DWARF lines and inlined functions of one piece of generated code. A debugger puts breakpoints where
 * rows start, so here each starts with an instruction, which the VM's own tables do not promise. */
#pragma once

#include "convert/arch/architecture.h"
#include "convert/symbol/symbolizer.h"
#include "convert/write/inject/dwarf_lines.h"

/* `machine` is the part of the code that has the symbol. */
void add_source_tables(struct dwarf_lines *lines, struct symbolizer *symbolizer, struct code *code,
                       const struct architecture *architecture, const struct machine_code *machine);
void add_source_row(struct dwarf_lines *lines, const struct frame_table *table, const struct frame *frame,
                    uint64_t address);
