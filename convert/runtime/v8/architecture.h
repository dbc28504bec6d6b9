/* What V8 does differently on each architecture. Each row is in a file that is named for its architecture,
 * and every architecture that can be unwound must have one. */
#pragma once

#include <elf.h>

#include "convert/arch/architecture.h"

struct v8_architecture {
	uint8_t closure_register;                                  /* at a function's entry */
	uint8_t bytecode_array_register, bytecode_offset_register; /* in a bytecode handler */
};

extern const struct v8_architecture v8_x86_64;

/* NULL if there is no row. */
static inline const struct v8_architecture *v8_on(const struct architecture *architecture)
{
	return architecture->elf_machine == EM_X86_64 ? &v8_x86_64 : NULL;
}
