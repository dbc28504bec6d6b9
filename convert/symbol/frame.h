/* A frame as users see it, and the table that gives each distinct frame and string a small integer.
 * Strings hold whatever bytes the profiled program chose: writers must escape them. */
#pragma once

#include "common/base/intern.h"
#include "convert/space/code.h"

enum frame_kind { KIND_UNKNOWN, KIND_COMPILED, KIND_INLINED, KIND_INTERPRETED, KIND_STUB, KIND_COUNT };

/* Zero means "not known" throughout. It has no padding, so that its bytes can be its key. */
struct frame {
	uint32_t name, signature, file, module, tier; /* strings */
	uint32_t type;                                /* a string: its type in backtraces, such as "block" */
	uint32_t origin;       /* a string: the jar or directory that its class was loaded from */
	uint32_t main_package; /* a string, if is_main: the package of the main class */
	uint32_t line, column;
	uint32_t start_line, start_column; /* where the function is defined */
	uint32_t bytecode_plus_one;
	uint8_t runtime;
	uint8_t kind;
	bool is_library; /* its source map says so */
	bool approximate;
	bool is_jit;   /* generated code, named or not */
	bool is_main;  /* it is from the same origin as the program's main class */
	bool is_async; /* it awaits its callee, and is not on the machine's stack */
	uint8_t unused[5];
	/* A JavaScript frame's, until its source map has been applied. It is NULL in a frame table. */
	const struct script *script;
};

struct frame_table {
	struct intern_table strings, frames;
};

struct frame_list {
	struct frame *items;
	size_t count, capacity;
};

extern const char *const frame_kind_names[KIND_COUNT];

static inline const struct frame *frame_table_get(const struct frame_table *table, uint32_t id)
{
	return intern_key(&table->frames, id).bytes;
}

static inline const char *frame_table_text(const struct frame_table *table, uint32_t string)
{
	return intern_text(&table->strings, string);
}

/* "[unknown]" for a frame with no name. */
const char *frame_name(const struct frame_table *table, const struct frame *frame);
/* The id of the same frame, marked as approximate. */
uint32_t frame_table_approximate(struct frame_table *table, uint32_t id);
void frame_table_free(struct frame_table *table);
