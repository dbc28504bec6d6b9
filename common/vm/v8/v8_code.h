/* The tables that tie V8's bytecode and machine code to positions in scripts. */
#pragma once

#include "common/base/cursor.h"
#include "common/vm/code_tables.h"
#include "common/vm/v8/v8_names.h"
#include "common/vm/v8/v8_scripts.h"

enum { V8_CODE_ALIGNMENT = 16 }; /* at least, of the first instruction */

#define V8_BYTECODE_SIZES_SYMBOL "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"

struct v8_code {
	uint64_t object;
	uint32_t size;
	enum v8_tier tier; /* V8_IGNITION for a stub or a regular expression */
	uint64_t function; /* known for optimised code alone */
	bool is_regular_expression;
};

struct v8_position {
	int32_t script_offset; /* -1 if it is in no script */
	int32_t inlining;      /* which inlined call it is in; -1 for none */
};

/* Walks a position table. Each entry holds from its code offset to the next one's. */
struct v8_positions {
	struct cursor rest;
	unsigned flag_bits;
	int32_t code_offset; /* -1 is the function's entry */
	uint64_t raw;
};

struct v8_inlined_call {
	uint64_t function; /* 0 where a function is inlined into itself */
	struct v8_position caller;
};

/* A call that optimised code makes. */
struct v8_safepoint {
	uint32_t return_offset;
	int32_t deoptimization_index; /* or -1 */
	int32_t trampoline;           /* the return offset that deoptimization patches in, or -1 */
};

struct v8_safepoints {
	const struct v8 *vm;
	uint64_t at;
	uint32_t left, code_size, last_offset;
	uint8_t offset_size, index_size,
		trailing_size; /* the index's is 0 if there is no deoptimization data */
};

/* Copies a byte array out of the heap. The cursor borrows from `storage`. */
struct cursor v8_copy_bytes(const struct v8 *vm, struct v8_array bytes, struct buffer *storage);
/* V8's own variable-length integers are ULEB128; a signed one has its sign in bit 0. */
int32_t v8_read_signed(struct cursor *cursor);

/* Takes the table of that symbol into `vm`, if it is what it should be. */
void v8_read_bytecode_sizes(struct v8 *vm, const struct memory *memory, uint64_t address, size_t size);

/* The objects that bytecode or instructions at an address belong to. Each gives 0 if that is not what is
 * there. */
uint64_t v8_bytecode_at(const struct v8 *vm, uint64_t first_bytecode);
uint64_t v8_code_at(const struct v8 *vm, uint64_t instructions);
/* False if no code starts there. */
bool v8_describe_code(const struct v8 *vm, uint64_t instructions, struct v8_code *code);
/* Visits each piece of code whose header lies in [start, end), dead ones too. */
void v8_each_code(const struct v8 *vm, uint64_t start, uint64_t end,
                  void (*visit)(void *context, uint64_t instructions, const struct v8_code *code),
                  void *context);
/* The bytecode that a function has now, or 0. */
uint64_t v8_function_bytecode(const struct v8 *vm, uint64_t function);
/* Where these instructions of a function start; 0 if it has none. It has a trampoline of its own only under
 * --interpreted-frames-native-stack. */
uint64_t v8_function_sparkplug_code(const struct v8 *vm, uint64_t function);
uint64_t v8_function_trampoline(const struct v8 *vm, uint64_t function);
/* The Managed object of the WebAssembly module that an asm.js function has become, or 0. */
uint64_t v8_function_webassembly(const struct v8 *vm, uint64_t function);
/* The bytecode that Sparkplug code was made from. */
uint64_t v8_baseline_bytecode(const struct v8 *vm, uint64_t code);
struct v8_array v8_bytecodes(const struct v8 *vm, uint64_t bytecode);
/* For an address that once had a BytecodeArray. */
bool v8_read_bytecode_size(const struct memory *memory, uint64_t bytecode, uint32_t *size);
struct v8_array v8_deoptimization_data(const struct v8 *vm, uint64_t code);
/* A position table; for Sparkplug code, how many bytes of code each bytecode became. */
struct v8_array v8_code_table(const struct v8 *vm, uint64_t code);
struct v8_array v8_bytecode_table(const struct v8 *vm, uint64_t bytecode);

/* Appends a line_row for each position in the bytecode, and returns where the function starts. */
struct v8_location v8_put_bytecode_rows(const struct v8 *vm, uint64_t bytecode, struct v8_script *script,
                                        struct buffer *rows, struct buffer *scratch);
struct v8_positions v8_positions_start(const struct v8 *vm, struct cursor table);
bool v8_positions_next(struct v8_positions *positions, struct v8_position *position);
bool v8_inlined_call(const struct v8 *vm, struct v8_array deoptimization_data, int32_t inlining,
                     struct v8_inlined_call *call);

struct v8_safepoints v8_safepoints_start(const struct v8 *vm, uint64_t instructions, uint32_t size,
                                         bool is_maglev);
bool v8_safepoints_next(struct v8_safepoints *safepoints, struct v8_safepoint *safepoint);
