/* What HotSpot's memory says of Java methods: their names and lines, and which of them each piece of compiled
 * code has inlined where. A method is known by its Method*, and a class by its InstanceKlass*. */
#pragma once

#include "common/vm/code_tables.h"
#include "common/vm/hotspot/hotspot_code.h"

struct hotspot_method {
	struct buffer name, signature, file; /* as Java programmers write them */
	struct buffer rows;                  /* an array of line_row, by offset */
	struct buffer texts;                 /* of the rows' origins */
	struct hotspot_bytecode bytecode;
};

/* False if what is there is no method. Free it either way. */
bool hotspot_read_method(const struct hotspot *vm, uint64_t method, struct hotspot_method *read);
/* The same without what its class says, for a caller that knows the class. It appends to `read`. */
bool hotspot_read_member(const struct hotspot *vm, uint64_t method, struct hotspot_method *read);
void hotspot_method_free(struct hotspot_method *method);

/* Replaces the buffer's contents with a name such as "shop/Cart" or "[I". */
void hotspot_read_class_name(const struct hotspot *vm, uint64_t class, struct buffer *name);
/* Replaces the buffer's contents with a text of a constant pool, and gives them as a string. */
const char *hotspot_pool_text(const struct hotspot *vm, uint64_t pool, uint64_t index, struct buffer *text);

/* Each of these gives 0 if there is none. */
uint64_t hotspot_pool_of(const struct hotspot *vm, uint64_t method);
uint64_t hotspot_class_of(const struct hotspot *vm, uint64_t method);
uint64_t hotspot_method_at(const struct hotspot *vm, uint64_t class, uint32_t index);
/* What a class was before a redefinition, which HotSpot keeps while its methods run. It may be freed at any
 * time, so it is read through `guarded`, which must not fault. */
uint64_t hotspot_previous_version(const struct hotspot *vm, uint64_t class, const struct memory *guarded);

/* Fills arrays of inline_scope and scope_range for an nmethod, or leaves them empty. */
void hotspot_read_scopes(const struct hotspot *vm, const struct hotspot_blob *blob, struct buffer *scopes,
                         struct buffer *ranges);
