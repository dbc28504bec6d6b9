#include "agent/jvm/stubs.h"

#include <stdio.h>

#include "agent/core/writer.h"
#include "agent/jvm/frames.h"
#include "agent/jvm/internals.h"
#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_code.h"

static enum frame_style frame_style_of(const struct code_load *load)
{
	if (load->role == JOURNAL_CODE_INTERPRETER)
		return FRAME_POINTER_WITH_SAVED_SP;
	if (load->frame_size > 0)
		return FRAME_SIZED;
	return stub_enters_frame(load) ? FRAME_POINTER : FRAME_NONE;
}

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
	load.frame_style = frame_style_of(&load);
	writer_load(&load, NULL);
}
