/* A runtime: all that the generic layers need to know about one language's VM. Each is defined in its own
 * folder of convert/runtime/ and listed in convert/runtime/table.c. Generic code reaches it only through this
 * struct, and names no id but RUNTIME_NATIVE, RUNTIME_KERNEL and RUNTIME_JIT.
 *
 * Runtimes are constants, so any thread may read them. Every member but the name is optional. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Frames and profiles store these. Views list runtimes in this order. */
enum runtime_id {
	RUNTIME_NATIVE,
	RUNTIME_KERNEL,
	RUNTIME_JVM,
	RUNTIME_V8,
	RUNTIME_RUBY,
	RUNTIME_JIT, /* generated code of any other producer */
	RUNTIME_COUNT
};

struct runtime {
	const char *name; /* as it appears in output */
};

extern const struct runtime *const runtime_table[RUNTIME_COUNT];

static inline const char *runtime_name(enum runtime_id id)
{
	return runtime_table[id]->name;
}

/* The runtime with this name, or RUNTIME_JIT if there is none. */
enum runtime_id runtime_find(const char *name);
