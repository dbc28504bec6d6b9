/* Names native code, and gives its lines and inlined functions where there is debug information. */
#pragma once

#include "convert/space/process.h"
#include "convert/symbol/frame.h"

/* How far to look. Reading a system library's separate debug file takes longer than many a conversion. */
enum native_detail {
	DETAIL_EMBEDDED,   /* symbols, and the debug information in the file itself */
	DETAIL_DEBUG_FILES /* also that in separate debug files */
};

struct native_symbols {
	enum native_detail detail;
	VECTOR(struct module_symbols *) by_module;
};

/* Appends the frames at a place in a file, innermost first. There is always at least one. */
void native_frames(struct native_symbols *native, const struct place *place, struct intern_table *strings,
                   struct frame_list *frames);
void native_symbols_free(struct native_symbols *native);
