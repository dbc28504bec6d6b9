/* What V8 does differently on each architecture. Each row is in a file that is named for its architecture,
 * and every architecture that can be unwound must have one. */
#pragma once

#include <elf.h>

#include "convert/arch/architecture.h"

struct v8_architecture {
	uint8_t closure_register;                                  /* at a function's entry */
	uint8_t bytecode_array_register, bytecode_offset_register; /* in a bytecode handler */
	uint8_t saved_above_entry_frame; /* bytes between the frame record of JSEntry and its caller's frame
	                                  */
};

extern const struct v8_architecture v8_x86_64, v8_aarch64;

static inline const struct v8_architecture *v8_on(const struct architecture *architecture)
{
	return architecture->elf_machine == EM_AARCH64 ? &v8_aarch64 : &v8_x86_64;
}
