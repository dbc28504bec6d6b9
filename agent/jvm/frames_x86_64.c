#include <string.h>

#include "agent/jvm/frames.h"
#include "common/vm/hotspot/hotspot_frames_x86_64.h"

bool stub_enters_frame(const struct code_load *load)
{
	static const uint8_t enter[] = {0x55, 0x48, 0x8b, 0xec}; /* push rbp; mov rbp, rsp */
	return load->size >= sizeof(enter) && !memcmp(load->start, enter, sizeof(enter));
}

struct hotspot_frame_slots interpreter_frame_slots(const struct hotspot *vm)
{
	return hotspot_x86_64_frame_slots(vm);
}
