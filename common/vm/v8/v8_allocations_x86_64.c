/* The code is not decoded. An inline allocation is recognised by these instructions, where r13 points into
 *the isolate:
 *
 *	cmp  new_top, [r13 + top + 8]
 *	jae  slow_path                     or jbe, with the operands swapped
 *	lea  new_top, [...]                at times
 *	mov  [r13 + top], new_top
 */
#include <string.h>

#include "common/vm/v8/v8_allocations.h"

enum { ESCAPE = 0x0f, JUMP_IF_NOT_BELOW = 0x83, JUMP_IF_NOT_ABOVE = 0x86, BRANCH_SIZE = 6 };
enum { JUMP = 0xe9, JUMP_SIZE = 5, SHORT_JUMP = 0xeb, SHORT_JUMP_SIZE = 2 };
enum { STORE = 0x89, STORE_CONSTANT = 0xc7, LOAD_ADDRESS = 0x8d };
enum { WIDE = 0x48, PREFIX_MASK = 0xf8, HIGH_BASE = 1 };
/* In a ModRM byte, which is the third of these instructions. */
enum { BASE_MASK = 7, HAS_INDEX_BYTE = 4, FRAME_OR_ROOT = 5, OPERANDS_END = 3 };
enum { WORD = 8, LONG_DISPLACEMENT = 4, LONGEST_PATTERN = 24, MAP_DISPLACEMENT = 0xff };
enum { FARTHEST_FIRST_STORE = 96, FARTHEST_MAP_STORE = 384, LONGEST_SLOW_PATH = 512 };

static size_t displacement_size(const uint8_t *instruction)
{
	return instruction[2] >> 6 == 1 ? 1 : LONG_DISPLACEMENT;
}

static int64_t jump_target(const uint8_t *code, uint32_t end)
{
	int32_t distance;
	memcpy(&distance, code + end - sizeof(distance), sizeof(distance));
	return (int64_t)end + distance;
}

bool is_allocation_jump(const struct compiled_function *compiled, uint32_t offset)
{
	const uint8_t *jump = compiled->instructions + offset, *store = jump + BRANCH_SIZE;
	if (offset < LONG_DISPLACEMENT || offset + LONGEST_PATTERN > compiled->size || jump[0] != ESCAPE ||
	    (jump[1] != JUMP_IF_NOT_BELOW && jump[1] != JUMP_IF_NOT_ABOVE))
		return false;
	if (store[1] == LOAD_ADDRESS)
		store += OPERANDS_END + ((store[2] & BASE_MASK) == HAS_INDEX_BYTE) + displacement_size(store);
	if ((store[0] & (PREFIX_MASK | HIGH_BASE)) != (WIDE | HIGH_BASE) || store[1] != STORE ||
	    (store[2] & BASE_MASK) != FRAME_OR_ROOT)
		return false;
	uint32_t top = 0, limit = 0;
	memcpy(&top, store + OPERANDS_END, displacement_size(store));
	memcpy(&limit, jump - displacement_size(store), displacement_size(store));
	return limit == top + WORD;
}

static uint8_t field_displacement(const uint8_t *store)
{
	return store[OPERANDS_END + ((store[2] & BASE_MASK) == HAS_INDEX_BYTE)];
}

/* A field lies one byte before a whole number of words from its object's tagged pointer. */
static bool stores_a_field(const uint8_t *code)
{
	return (code[0] & PREFIX_MASK) == WIDE && (code[1] == STORE || code[1] == STORE_CONSTANT) &&
	       displacement_size(code) == 1 && field_displacement(code) % WORD == WORD - 1;
}

/* These three give 0 if they find none. */

static uint32_t find_first_store(const struct compiled_function *compiled, uint32_t from)
{
	for (uint32_t at = from; at < from + FARTHEST_FIRST_STORE && at + WORD < compiled->size; at++)
		if (stores_a_field(compiled->instructions + at))
			return at;
	return 0;
}

/* Through the same register as the first store. */
static uint32_t find_map_store(const struct compiled_function *compiled, uint32_t first_store)
{
	const uint8_t *code = compiled->instructions, *first = code + first_store;
	for (uint32_t at = first_store; at < first_store + FARTHEST_MAP_STORE && at + WORD < compiled->size;
	     at++)
		if (stores_a_field(code + at) && field_displacement(code + at) == MAP_DISPLACEMENT &&
		    !((code[at] ^ first[0]) & HIGH_BASE) && !((code[at + 2] ^ first[2]) & BASE_MASK))
			return at;
	return 0;
}

static uint32_t find_jump_back(const struct compiled_function *compiled, int64_t slow_path, uint32_t first,
                               uint32_t last)
{
	const uint8_t *code = compiled->instructions;
	for (int64_t at = slow_path;
	     at > last && at < slow_path + LONGEST_SLOW_PATH && at + JUMP_SIZE <= compiled->size; at++) {
		int64_t target = code[at] == JUMP         ? jump_target(code, at + JUMP_SIZE)
		                 : code[at] == SHORT_JUMP ? at + SHORT_JUMP_SIZE + (int8_t)code[at + 1]
		                                          : 0;
		if (target >= first && target <= last)
			return at;
	}
	return 0;
}

/* TurboFan has a position for the stores that fill an object in, unless the object is for a constructor that
 * it has inlined. Then the map is not stored first, but by that constructor. */
static uint32_t scope_of_stores(const struct code_map *map, const struct compiled_function *compiled,
                                uint32_t jump_end, uint32_t store)
{
	uint32_t scope = code_map_scope_at(map, store);
	if (scope != code_map_scope_at(map, jump_end))
		return scope;
	uint32_t map_store = find_map_store(compiled, store), inner = code_map_scope_at(map, map_store);
	return map_store && inner != scope ? code_map_caller(map, inner) ?: scope : scope;
}

/* TurboFan gives the slow path a position only from V8 12 on, and not always. Maglev's has been inferred for
 * the jump. */
static void map_allocation(struct code_map *map, const struct compiled_function *compiled, uint32_t jump_end)
{
	int64_t start = jump_target(compiled->instructions, jump_end);
	uint32_t store = find_first_store(compiled, jump_end),
		 end = store ? find_jump_back(compiled, start, jump_end, store) : 0;
	if (end && compiled->tier == V8_MAGLEV)
		code_map_remark(map, start, end, code_map_scope_at(map, jump_end - 1), true);
	else if (end && code_map_scope_at(map, start - 1) == code_map_scope_at(map, end))
		code_map_remark(map, start, end, scope_of_stores(map, compiled, jump_end, store), false);
}

void map_allocations(struct code_map *map, const struct compiled_function *compiled)
{
	const uint8_t *code = compiled->instructions;
	for (const uint8_t *at = code; at && (at = memchr(at, ESCAPE, code + compiled->size - at)); at++)
		if (is_allocation_jump(compiled, at - code))
			map_allocation(map, compiled, at - code + BRANCH_SIZE);
}
