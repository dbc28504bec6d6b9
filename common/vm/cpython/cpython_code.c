#include "common/vm/cpython/cpython_code.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/vm/cpython/cpython_objects.h"

enum { CODE_UNIT = 2, CHUNK_SIZE = 256, LONGEST_LINE_TABLE = 1 << 24 };

static uint64_t value_at(const uint8_t *head, uint32_t offset, size_t size)
{
	uint64_t value = 0;
	memcpy(&value, head + offset, size);
	return value;
}

/* Hashes a string or a line table from its length on, as far as it is sure to go and one chunk reaches. */
static uint64_t hash_contents(const struct cpython *vm, uint64_t object, uint32_t data_offset, uint64_t seed)
{
	uint8_t bytes[CHUNK_SIZE];
	uint64_t length = cpython_object_field(vm, object, CPYTHON_OBJECT_LENGTH);
	size_t size = MIN(length, sizeof(bytes));
	return memory_read(vm->memory, object + data_offset, bytes, size)
	               ? hash_bytes(bytes, size, seed + length)
	               : seed;
}

/* A string that is not ASCII has a longer head. Its start is then hashed with the rest of that. */
static uint64_t hash_texts(const struct cpython *vm, const struct cpython_place *place, uint64_t seed)
{
	seed = hash_contents(vm, place->name, vm->layout.string.ascii_size, seed);
	seed = hash_contents(vm, place->file, vm->layout.string.ascii_size, seed);
	return hash_contents(vm, place->lines, CPYTHON_BYTES_DATA, seed);
}

static int64_t find_offset(const struct cpython *vm, const struct cpython_frame *frame, const uint8_t *head)
{
	const typeof(vm->layout.code) *at = &vm->layout.code;
	if (!at->bytecode)
		return MAX((int64_t)frame->instruction, 0);
	uint64_t start = frame->code + at->bytecode;
	if (frame->bytecode_copy)
		start = cpython_field(vm, value_at(head, at->bytecode_copies, sizeof(uint64_t)),
		                      (1 + (int64_t)frame->bytecode_copy) * (int64_t)sizeof(uint64_t));
	uint64_t units = value_at(head, cpython_object_offset(vm, CPYTHON_OBJECT_LENGTH), sizeof(uint32_t));
	/* Before 3.13, a frame that has not started points just before its code. */
	uint64_t offset = frame->instruction == start - CODE_UNIT ? 0 : frame->instruction - start;
	return offset < units * CODE_UNIT ? (int64_t)offset : -1;
}

enum cpython_place_kind cpython_find_place(const struct cpython *vm, const struct cpython_frame *frame,
                                           struct cpython_place *place)
{
	const typeof(vm->layout.code) *at = &vm->layout.code;
	uint8_t head[CPYTHON_LARGEST_HEAD];
	if (!memory_read(vm->memory, frame->code, head,
	                 MAX(at->lines, at->bytecode_copies) + sizeof(uint64_t)) ||
	    value_at(head, cpython_object_offset(vm, CPYTHON_OBJECT_TYPE), sizeof(uint64_t)) != vm->code_type)
		return CPYTHON_PLACE_UNKNOWN;
	*place = (struct cpython_place){
		value_at(head, at->name, sizeof(uint64_t)), value_at(head, at->file, sizeof(uint64_t)),
		value_at(head, at->lines, sizeof(uint64_t)), value_at(head, at->first_line, sizeof(uint32_t)),
		find_offset(vm, frame, head)};
	/* From 3.13 on, such a frame checks what __init__ returns. */
	if (!place->first_line && place->name == place->file)
		return CPYTHON_PLACE_SHIM;
	/* From 3.12 on, each code object gets a number of its own, until those run out. */
	uint64_t version = at->version ? value_at(head, at->version, sizeof(uint32_t)) : 0;
	const uint64_t identity[] = {frame->code,  version,           place->name,  place->file,
	                             place->lines, place->first_line, place->offset};
	place->key = hash_bytes(identity, sizeof(identity), 0);
	place->key = version ? place->key : hash_texts(vm, place, place->key);
	return CPYTHON_PLACE_FOUND;
}

struct table_reader {
	const struct memory *memory;
	uint64_t address, left;
	size_t at, size;
	uint8_t chunk[CHUNK_SIZE];
};

/* Negative at the end. */
static int next_byte(struct table_reader *table)
{
	if (table->at == table->size) {
		size_t size = MIN(table->left, CHUNK_SIZE);
		if (!size || !memory_read(table->memory, table->address, table->chunk, size))
			return -1;
		table->address += size;
		table->left -= size;
		table->size = size;
		table->at = 0;
	}
	return table->chunk[table->at++];
}

/* Objects/lnotab_notes.txt: pairs of a length in bytes and a change of line. */
static uint32_t line_in_pairs(struct table_reader *table, uint32_t line, int64_t offset)
{
	for (int length, change; (length = next_byte(table)) >= 0 && (change = next_byte(table)) >= 0;) {
		line += (int8_t)change == INT8_MIN ? 0 : (int8_t)change;
		if ((offset -= length) < 0)
			return line;
	}
	return 0;
}

enum { STARTS_ENTRY = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, GROUP_BITS = 6, CONTINUES = 64 };

static int32_t signed_varint(struct table_reader *table)
{
	uint32_t value = 0;
	int group = CONTINUES;
	for (int shift = 0; (group & CONTINUES) && shift < 32 && (group = next_byte(table)) >= 0;
	     shift += GROUP_BITS)
		value |= (uint32_t)(group % CONTINUES) << shift;
	return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* InternalDocs/code_objects.md: an entry's first byte has its kind and its length, and columns follow. */
static uint32_t line_in_locations(struct table_reader *table, uint32_t line, int64_t offset)
{
	for (int first; (first = next_byte(table)) >= 0;) {
		if (!(first & STARTS_ENTRY))
			continue;
		int kind = first >> 3 & 15, units = (first & 7) + 1;
		if (kind == NO_COLUMNS || kind == LONG_FORM)
			line += signed_varint(table);
		else if (kind > SAME_LINE && kind < NO_COLUMNS)
			line += kind - SAME_LINE;
		if ((offset -= (int64_t)units * CODE_UNIT) < 0)
			return line;
	}
	return 0;
}

/* An instruction that the compiler has given no line counts with the one before it. */
uint32_t cpython_line(const struct cpython *vm, const struct cpython_place *place)
{
	if (place->offset < 0 ||
	    cpython_object_field(vm, place->lines, CPYTHON_OBJECT_TYPE) != vm->bytes_type)
		return 0;
	uint64_t size = cpython_object_field(vm, place->lines, CPYTHON_OBJECT_LENGTH);
	struct table_reader table = {vm->memory, place->lines + cpython_object_offset(vm, CPYTHON_BYTES_DATA),
	                             MIN(size, LONGEST_LINE_TABLE)};
	return (vm->layout.code.bytecode ? line_in_locations : line_in_pairs)(&table, place->first_line,
	                                                                      place->offset);
}
