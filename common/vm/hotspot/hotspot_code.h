/* What HotSpot's memory says of its code: blobs and their frames, methods' bytecode, the interpreter. */
#pragma once

#include "common/vm/hotspot/hotspot_structs.h"

struct hotspot_blob {
	uint64_t address, code_begin, code_end;
	int64_t frame_size;     /* in bytes, with the return address; 0 if the blob does not say */
	int64_t frame_complete; /* the offset in the code at which the frame stands, or negative */
};

struct hotspot_nmethod {
	int64_t original_pc_slot; /* above the stack pointer: where deoptimization keeps the real pc */
	uint64_t stubs_begin;     /* the deoptimization handlers lie past this address */
	uint32_t compile_id;
	int level;
	uint32_t safepoint_count; /* calls included */
};

struct hotspot_bytecode {
	uint64_t start;
	uint32_t size;
};

/* Byte offsets below an interpreted frame's frame pointer. They depend on the architecture. */
struct hotspot_frame_slots {
	uint32_t sender_sp, method, bytecode;
};

typedef void hotspot_code_visitor(void *context, uint64_t start, uint64_t size, const char *name);

/* The blob in the code cache that holds `address`. */
bool hotspot_find_blob(const struct hotspot *vm, uint64_t address, struct hotspot_blob *blob);
/* The blob must be an nmethod. */
struct hotspot_nmethod hotspot_read_nmethod(const struct hotspot *vm, const struct hotspot_blob *blob);
/* Whether an nmethod with this many PcDescs has them only at its calls and safepoints, as it does if it was
 * compiled without DebugNonSafepoints. */
bool hotspot_is_coarse(const struct hotspot_nmethod *nmethod, uint64_t position_count);
/* Where callers enter an nmethod that have checked the receiver's class, or need not. */
uint64_t hotspot_verified_entry(const struct hotspot *vm, const struct hotspot_blob *blob);
/* `method` is a Method*. The start is 0 if it cannot be read. */
struct hotspot_bytecode hotspot_read_bytecode(const struct hotspot *vm, uint64_t method);
/* Visits the interpreter's codelets in address order. */
void hotspot_each_codelet(const struct hotspot *vm, hotspot_code_visitor *visit, void *context);
void hotspot_each_blob(const struct hotspot *vm,
                       void (*visit)(void *context, const struct hotspot_blob *blob), void *context);
/* The compiler of a tier, or NULL. */
const char *hotspot_tier_name(int level);
/* Whether a blob of this name only holds stubs that have names of their own. */
bool hotspot_is_container(const char *name);
/* How much of a stub's name is the same in each run. An adapter's ends in its fingerprint and address. */
size_t hotspot_stable_name_length(const char *name);
