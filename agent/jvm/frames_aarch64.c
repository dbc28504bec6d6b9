#include <string.h>

#include "agent/jvm/frames.h"
#include "common/vm/hotspot/hotspot_frames_aarch64.h"

bool stub_enters_frame(const struct code_load *load)
{
	static const uint32_t enter[] = {0xa9bf7bfd, 0x910003fd}; /* stp x29, x30, [sp, #-16]!; mov x29, sp */
	return load->size >= sizeof(enter) && !memcmp(load->start, enter, sizeof(enter));
}

struct hotspot_frame_slots interpreter_frame_slots(const struct hotspot *vm)
{
	return hotspot_aarch64_frame_slots(vm);
}
