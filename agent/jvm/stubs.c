#include "agent/jvm/stubs.h"

#include <stdio.h>

#include "agent/core/writer.h"
#include "agent/jvm/frames.h"
#include "agent/jvm/internals.h"
#include "common/arch/host.h"
#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_code.h"

void stub_load(const char *name, const void *start, size_t size)
{
	/* A replay reports containers as well as the stubs inside them, which they would hide. */
	if (hotspot_is_container(name))
		return;
	char stable_name[128];
	snprintf(stable_name, sizeof(stable_name), "%.*s", (int)hotspot_stable_name_length(name), name);
	struct code_load load =
		code_load_of(start, size, stable_name,
	                     text_equal(name, "Interpreter") ? JOURNAL_CODE_INTERPRETER : JOURNAL_CODE_STUB);
	internals_describe_code(&load);
	load.frame_style = HOST_CAN_UNWIND ? stub_frame_style(&load) : FRAME_UNKNOWN;
	writer_load(&load, NULL);
}
