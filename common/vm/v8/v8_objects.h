/* What V8's heap objects mean, for the versions in Node 18 to 26 on 64-bit machines without pointer
 * compression.
 *
 * A value is a tagged word. Each function checks an object's type before it reads the object's fields, and
 * gives 0 for anything that is not what it expects. */
#pragma once

#include "common/base/buffer.h"
#include "common/vm/memory.h"

enum { V8_POINTER_TAG = 1, V8_OPERAND_SCALES = 3, V8_MOST_BYTECODES = 256 };
enum { V8_SCRIPT_LINE_ENDS = 56 };
/* Byte offsets below the frame pointer of a JavaScript frame; the last two in an unoptimised one. */
enum { V8_CLOSURE_SLOT = 16, V8_BYTECODE_SLOT = 32, V8_BYTECODE_OFFSET_SLOT = 40 };

enum v8_type {
	V8_BYTE_ARRAY,
	V8_TRUSTED_BYTE_ARRAY,
	V8_FIXED_ARRAY,
	V8_TRUSTED_FIXED_ARRAY,
	V8_PROTECTED_FIXED_ARRAY,
	V8_WEAK_FIXED_ARRAY,
	V8_TRUSTED_WEAK_FIXED_ARRAY,
	V8_BYTECODE_ARRAY,
	V8_INTERPRETER_DATA,
	V8_CODE,
	V8_INSTRUCTION_STREAM,
	V8_FUNCTION_INFO,
	V8_FUNCTION_INFO_WRAPPER,
	V8_DEBUG_INFO,
	V8_SCRIPT,
	V8_SCOPE_INFO,
	V8_WEAK_ARRAY_LIST,
	V8_ASM_JS_DATA,
	V8_MAP,
	V8_SYMBOL,
	V8_HEAP_NUMBER,
	V8_FIXED_DOUBLE_ARRAY,
	V8_PROPERTY_ARRAY,
	V8_ALLOCATION_MEMENTO,
	V8_FIRST_CONTEXT,
	V8_LAST_CONTEXT,
	V8_PROXY,   /* about the first of the objects that JavaScript can see */
	V8_CLOSURE, /* the first of their types */
	V8_PROMISE,
	V8_PROMISE_REACTION,
	V8_PROMISE_CAPABILITY,
	V8_FULFILLED_TASK,
	V8_REJECTED_TASK,
	V8_ASYNC_FUNCTION,
	V8_ASYNC_GENERATOR,
	V8_ASYNC_GENERATOR_REQUEST,
	V8_TYPE_COUNT,
};

/* What differs between versions and is not among the constants that V8 exports. Offsets are in bytes. */
struct v8_version {
	int major, minor;
	uint8_t function_script, function_literal_id, script_source_url;
	uint8_t code_deoptimization_data, code_positions, code_flags, code_size;
	bool scope_has_positions_first;                   /* and its flags are then a plain number */
	uint8_t literals_index, inlining_positions_index; /* in the deoptimization data */
	uint8_t regular_expression_kind;                  /* of code */
	uint8_t bytecode_data, bytecode_positions;
	uint8_t position_flag_bits; /* in a position table's code deltas */
	uint8_t microtask_root;     /* the running one's, counted from the root with the list of scripts */
	uint8_t reaction_start;     /* where a promise's reaction, and its task, have their own fields */
	bool safepoints_start_with_slot_count;
	bool runs_both_copies_of_builtins; /* the binary's, and the one in the code range */
	bool maglev_lacks_positions; /* its table is empty (13.6), or wrong in peeled loops and at some calls
	                                (14.6) */
	const struct v8_bytecode_set *bytecode_set; /* or NULL */
};

struct v8 {
	const struct memory *memory;
	const struct v8_version *version;
	int32_t types[V8_TYPE_COUNT]; /* -1 for one that this version lacks */
	int32_t sparkplug_kind;       /* of code; Maglev's and TurboFan's follow it */
	int32_t instructions;     /* where they start in the object that holds them, by architecture too */
	int32_t closure_function; /* an offset */
	/* Each bytecode's size, at each scale of its operands. The count is 0 if the table was not found. */
	uint8_t bytecode_sizes[V8_OPERAND_SCALES * V8_MOST_BYTECODES];
	uint16_t bytecode_operations[V8_MOST_BYTECODES]; /* see v8_bytecodes.h */
	size_t bytecode_count;
	/* V8 counts a script's lines only when it has a use for them. If set, this is asked for those that it
	 * has not counted, and returns what v8_put_line_ends gives. */
	const struct buffer *(*count_lines)(void *context, uint64_t source);
	void *context;
};

/* The items of an array in the heap. */
struct v8_array {
	uint64_t start, count;
};

/* Gives one of V8's exported constants, by its name after "v8dbg_", or -1. */
typedef int32_t v8_constant_finder(void *context, const char *name);
/* False if the version is not known, or if its constants contradict what we know of it. */
bool v8_identify(struct v8 *vm, const char *version, v8_constant_finder *constant, void *context);

/* -2 if the value is no object: -1 stands for the types that a version lacks. */
int32_t v8_instance_type(const struct v8 *vm, uint64_t value);
bool v8_is(const struct v8 *vm, uint64_t value, enum v8_type type);
uint64_t v8_field(const struct v8 *vm, uint64_t object, unsigned offset);
uint32_t v8_small_field(const struct v8 *vm, uint64_t object, unsigned offset, size_t size);
struct v8_array v8_bytes(const struct v8 *vm, uint64_t value);
struct v8_array v8_elements(const struct v8 *vm, uint64_t value);
/* A weak reference comes back as a strong one. */
uint64_t v8_element(const struct v8 *vm, struct v8_array array, uint64_t index);
/* -1 if the value is no small integer. */
int32_t v8_small_integer(uint64_t value);

/* The C++ object that a Managed object owns. This follows a pointer out of the heap, so the memory must be
 * a guarded one. */
uint64_t v8_managed_pointer(const struct memory *memory, uint64_t managed);

/* A SharedFunctionInfo, from itself or from a wrapper around it. */
uint64_t v8_function(const struct v8 *vm, uint64_t value);
/* The SharedFunctionInfo of a JSFunction. */
uint64_t v8_closure_function(const struct v8 *vm, uint64_t closure);
/* Its own name, else the one that V8 inferred; nothing if it has neither. */
void v8_put_function_name(const struct v8 *vm, uint64_t function, struct buffer *out);
/* Its offset in the script; -1 if it has never been compiled. */
int32_t v8_function_start(const struct v8 *vm, uint64_t function);
/* Which of its script's functions it is. */
uint32_t v8_function_number(const struct v8 *vm, uint64_t function);
