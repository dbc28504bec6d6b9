#include "agent/jvm/frames.h"

#include <string.h>

#include "common/vm/hotspot/hotspot_frames_x86_64.h"

enum frame_style stub_frame_style(const struct code_load *load)
{
	static const uint8_t enter[] = {0x55, 0x48, 0x8b, 0xec}; /* push rbp; mov rbp, rsp */
	if (load->role == JOURNAL_CODE_INTERPRETER)
		return FRAME_POINTER_WITH_SAVED_SP;
	if (load->frame_size > 0)
		return FRAME_SIZED;
	return load->size >= sizeof(enter) && !memcmp(load->start, enter, sizeof(enter)) ? FRAME_POINTER
	                                                                                 : FRAME_NONE;
}

struct hotspot_frame_slots interpreter_frame_slots(const struct hotspot *vm)
{
	return hotspot_x86_64_frame_slots(vm);
}
