/* Says which function and line each stretch of a piece of machine code belongs to, and turns that into the
 * journal's inline tree and the jitdump's line table. One map is used again and again. Not thread-safe. */
#pragma once

#include "common/vm/v8/v8_code.h"

struct code_map {
	const struct v8 *vm;
	const void *isolate; /* NULL if the heap stands still, and a function's address can be its id */
	bool wants_rows;     /* for a jitdump */
	bool lacks_lines;    /* V8 has not counted some script's lines yet */

	/* The next bytecode is likely to have the same scope as the last. */
	struct recent_row {
		uint64_t function;
		uint32_t caller, scope;
		int32_t start, end;
	} recent;

	/* Arrays. */
	struct buffer functions, scopes, scope_functions, marks, bytecode_rows, rows, ranges;
	struct buffer file_names, scratch;
};

/* The id by which the journal knows a function. It does not change when the collector moves the function. */
uint64_t function_id(const struct v8 *vm, const void *isolate, uint64_t function,
                     const struct v8_script *script);
/* A script's functions have the ids from this one on. */
uint64_t first_function_id(const void *isolate, const struct v8_script *script);

void code_map_reset(struct code_map *map, const struct v8 *vm, const void *isolate, bool wants_rows);
/* Each returns the new scope's number; 0 if the function has no script. `caller` is 0 for the outermost. */
uint32_t code_map_scope(struct code_map *map, uint32_t caller, uint64_t function, int32_t script_offset);
uint32_t code_map_bytecode_scope(struct code_map *map, uint32_t caller, uint64_t function, uint64_t bytecode,
                                 int32_t bytecode_offset);
/* The code from `offset` on is the scope's. Offsets must not fall; a later mark at one offset replaces the
 * earlier. */
void code_map_mark(struct code_map *map, uint32_t offset, uint32_t scope, bool approximate);
/* Gives the code from `start` to `end` another scope than it has been marked with. */
void code_map_remark(struct code_map *map, uint32_t start, uint32_t end, uint32_t scope, bool approximate);
/* The scope that has inlined this one, or 0. */
uint32_t code_map_caller(const struct code_map *map, uint32_t scope);
/* The scope that has been marked for an offset, or 0. */
uint32_t code_map_scope_at(const struct code_map *map, uint32_t offset);
/* Fills `rows` and `ranges`, for code of that size. False if memory ran out. */
bool code_map_finish(struct code_map *map, uint32_t size);
void code_map_free(struct code_map *map);
