/* Call frame information for generated code, as a .debug_frame section has it. A breakpoint stops before a
 * function's prologue and a step may end in its epilogue, so there is a rule for every instruction. */
#pragma once

#include <elf.h>

#include "convert/arch/x86_64/decode.h"
#include "convert/space/code.h"

enum { FRAME_RULES_MACHINE = EM_X86_64 };

/* Each appends to the section. `machine` starts at the code's entry. */
void put_frame_rules(struct buffer *section, const struct machine_code *machine, const struct code *code);
/* One rule throughout. The size counts the return address; with 0, the caller is not to be found. */
void put_fixed_frame_rule(struct buffer *section, const struct machine_code *machine, uint32_t frame_size,
                          bool saves_frame_pointer);
