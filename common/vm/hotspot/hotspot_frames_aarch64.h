/* The layout of HotSpot's interpreted frames on AArch64, which VMStructs omits. */
#pragma once

#include "common/vm/hotspot/hotspot_code.h"

static inline struct hotspot_frame_slots hotspot_aarch64_frame_slots(const struct hotspot *vm)
{
	const uint32_t word = sizeof(uint64_t);
	/* JDK 9, which split the code cache, also added a slot for the class's mirror, and one to align it.
	 */
	bool has_mirror_slot = hotspot_has(vm, HOTSPOT_CODE_HEAPS);
	return (struct hotspot_frame_slots){
		.sender_sp = 1 * word, .method = 3 * word, .bytecode = has_mirror_slot ? 9 * word : 7 * word};
}
