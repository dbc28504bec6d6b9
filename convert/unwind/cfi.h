/* Call frame information, from a native file or from a jitdump's unwinding record. libdw decodes the rules at
 * an address once, and they are kept in a form that is quick to apply. A zeroed cache is empty. */
#pragma once

#include "convert/space/process.h"
#include "convert/unwind/dwarf_expression.h"

struct cfi_rules {
	bool is_root;           /* there is no return address: the thread starts here */
	bool is_signal_frame;   /* the caller was interrupted, and made no call */
	uint8_t frame_register; /* or NO_REGISTER, if `frame_expression` gives the frame address */
	int64_t frame_offset;
	struct dwarf_expression frame_expression;
	size_t count;
	struct cfi_rule {
		uint8_t number;
		enum { CFI_SAVED_IN_FRAME, CFI_SAVED_AT, CFI_VALUE } kind;
		int64_t offset; /* from the frame address, for CFI_SAVED_IN_FRAME */
		struct dwarf_expression expression;
	} saved[];
};

struct cfi_cache {
	VECTOR(struct cfi_table *) by_module, by_code;
};

/* NULL if nothing covers the place, or if its file is for another architecture. The rules are valid as long
 * as the cache is. */
const struct cfi_rules *cfi_find(struct cfi_cache *cache, const struct architecture *architecture,
                                 const struct place *place);
/* False if the caller's stack pointer or pc cannot be worked out. */
bool cfi_apply(const struct cfi_rules *rules, const struct architecture *architecture,
               const struct registers *callee, const struct memory *stack, struct registers *caller);
void cfi_cache_free(struct cfi_cache *cache);
