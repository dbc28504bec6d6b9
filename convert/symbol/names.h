/* The grammars by which runtimes pack a function, its place and its tier into the one name that a jitdump or
 * a perf map has room for. Each grammar fills in what the name says and returns true, or leaves the frame
 * alone. */
#pragma once

#include "common/vm/v8/v8_names.h"
#include "convert/symbol/frame.h"

/* The frame for a name from a source of the given runtime. A name that no grammar knows is kept whole. */
struct frame parse_code_name(const char *name, enum runtime_id runtime, struct intern_table *strings);

bool jvm_parse_name(const char *name, struct intern_table *strings, struct frame *frame);
bool v8_parse_name(const char *name, struct intern_table *strings, struct frame *frame);
/* For V8's builtins in the symbol table of its own binary. */
bool v8_name_builtin_symbol(const char *symbol, struct intern_table *strings, struct frame *frame);

/* A script's name, with a file URL turned into its path. */
uint32_t v8_intern_script_name(struct intern_table *strings, const char *name, const char *end);

/* A Ruby frame's name, without the parts that are made anew at each boot. */
uint32_t ruby_intern_stable_name(struct intern_table *strings, const char *name);

#define V8_ANONYMOUS "(anonymous)"

static inline uint32_t intern_span(struct intern_table *strings, const char *start, const char *end)
{
	return end > start ? intern(strings, start, end - start) : 0;
}
