/* What HotSpot's memory says of Java methods: their names and lines, and which of them each piece of compiled
 * code has inlined where. An agent asks JVMTI for these instead. A method is known by its Method*. */
#pragma once

#include "common/vm/code_tables.h"
#include "common/vm/hotspot_code.h"

struct hotspot_method {
	struct buffer name, signature, file; /* as Java programmers write them */
	struct buffer rows;                  /* an array of line_row, by offset */
	struct hotspot_bytecode bytecode;
};

/* False if what is there is no method. Free it either way. */
bool hotspot_read_method(const struct hotspot *vm, uint64_t method, struct hotspot_method *read);
void hotspot_method_free(struct hotspot_method *method);

/* Fills arrays of inline_scope and scope_range for an nmethod, or leaves them empty. */
void hotspot_read_scopes(const struct hotspot *vm, const struct hotspot_blob *blob, struct buffer *scopes,
                         struct buffer *ranges);
