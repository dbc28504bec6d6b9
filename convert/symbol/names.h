/* Runtimes pack a function, its place and its tier into the one name that a jitdump or a perf map has room
 * for. These functions take a name apart with the grammar of the runtime that it belongs to. */
#pragma once

#include "convert/symbol/frame.h"

/* The frame for a name from a source of the given runtime. A name that no grammar knows is kept whole. */
struct frame parse_code_name(const char *name, enum runtime_id runtime, struct intern_table *strings);
/* Renames a native frame if its ELF symbol is one of a runtime's builtins. */
void parse_native_symbol(const char *symbol, struct intern_table *strings, struct frame *frame);

/* The name of a function that has none in its source. */
#define ANONYMOUS_NAME "(anonymous)"

static inline uint32_t intern_span(struct intern_table *strings, const char *start, const char *end)
{
	return end > start ? intern(strings, start, end - start) : 0;
}
