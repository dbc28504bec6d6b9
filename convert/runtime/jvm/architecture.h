/* What HotSpot does differently on each architecture. Each row is in a file that is named for its
 * architecture, and every architecture that can be unwound must have one. */
#pragma once

#include <elf.h>

#include "common/vm/hotspot/hotspot_code.h"
#include "convert/arch/architecture.h"

struct hotspot_architecture {
	/* The interpreter's registers. The first two hold at a method's entry, and the third from then on.
	 * Which has the caller's stack pointer may depend on the version. */
	uint8_t method_register, sender_sp_registers[2], bytecode_register;
	uint8_t throwing_pc_register; /* has the return address while an exception is passed on */
	/* How far below the frame pointer an interpreted frame has its caller's stack pointer, for when there
	 * is no journal to say so. */
	uint64_t usual_sender_sp_slot;
	struct hotspot_frame_slots (*frame_slots)(const struct hotspot *vm);
	/* Whether the interpreter, on its straight way to `address`, has removed its frame. */
	bool (*has_left_frame)(const struct machine_code *code, uint64_t address);
	/* Whether the instruction at `*address` loads from the thread's own data. Advances past it. */
	bool (*loads_from_thread)(const struct machine_code *code, uint64_t *address);
};

extern const struct hotspot_architecture hotspot_x86_64, hotspot_aarch64;

static inline const struct hotspot_architecture *hotspot_on(const struct architecture *architecture)
{
	return architecture->elf_machine == EM_AARCH64 ? &hotspot_aarch64 : &hotspot_x86_64;
}
