#include "agent/jvm/stubs.h"

#include <stdio.h>

#include "agent/core/writer.h"
#include "agent/jvm/internals.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* A replay reports these blobs as well as the stubs inside them, which they would hide. */
static const char *const containers[] = {"StubRoutines", "vtable chunks", "MethodHandles adapters"};

static enum frame_style frame_style(const struct code_load *load)
{
	static const uint8_t enter[] = {0x55, 0x48, 0x8b, 0xec}; /* push rbp; mov rbp, rsp */
	if (load->role == JOURNAL_CODE_INTERPRETER)
		return FRAME_POINTER_WITH_SAVED_SP;
	if (load->frame_size > 0)
		return FRAME_SIZED;
	return load->size >= sizeof(enter) && !memcmp(load->start, enter, sizeof(enter)) ? FRAME_POINTER
	                                                                                 : FRAME_NONE;
}

void stub_load(const char *name, const void *start, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(containers); i++)
		if (text_after(name, containers[i]))
			return;
	/* An adapter's name ends in its fingerprint and address, which would differ between runs. */
	char stable_name[128];
	snprintf(stable_name, sizeof(stable_name), "%.*s",
	         (int)(text_after(name, "I2C/C2I") ? strcspn(name, "(") : strlen(name)), name);
	struct code_load load = {
		.start = start,
		.size = size,
		.name = stable_name,
		.role = text_equal(name, "Interpreter") ? JOURNAL_CODE_INTERPRETER : JOURNAL_CODE_STUB,
	};
	internals_describe_code(&load);
	load.frame_style = frame_style(&load);
	writer_load(&load, NULL);
}
