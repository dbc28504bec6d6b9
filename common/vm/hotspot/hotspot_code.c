#include "common/vm/hotspot/hotspot_code.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { WORD = sizeof(uint64_t), FREE_SEGMENT = 0xff, MOST_HEAPS = 8, MOST_SEGMENT_SHIFT = 16 };
enum { MOST_CODELETS = 1024, LARGEST_BLOB = 1 << 26 };

/* Each byte of the segment map says how many segments to go back, and 0 marks a block's first. */
static uint64_t find_in_heap(const struct hotspot *vm, uint64_t heap, uint64_t address)
{
	uint64_t space = heap + hotspot_offset(vm, HOTSPOT_HEAP_MEMORY);
	uint64_t low = hotspot_get(vm, space, HOTSPOT_SPACE_LOW);
	if (address < low || address >= hotspot_get(vm, space, HOTSPOT_SPACE_HIGH))
		return 0;
	uint64_t shift = hotspot_get(vm, heap, HOTSPOT_HEAP_SEGMENT_SHIFT);
	uint64_t map =
		hotspot_get(vm, heap + hotspot_offset(vm, HOTSPOT_HEAP_SEGMENT_MAP), HOTSPOT_SPACE_LOW);
	if (shift > MOST_SEGMENT_SHIFT)
		return 0;
	uint64_t segment = (address - low) >> shift;
	for (uint8_t back; memory_read(vm->memory, map + segment, &back, 1); segment -= back) {
		if (!back)
			return low + (segment << shift) + hotspot_size(vm, HOTSPOT_TYPE_HEAP_BLOCK);
		if (back == FREE_SEGMENT || back > segment)
			break;
	}
	return 0;
}

/* 0 past the last. */
static uint64_t code_heap(const struct hotspot *vm, uint64_t index)
{
	if (!hotspot_has(vm, HOTSPOT_CODE_HEAPS))
		return index ? 0 : hotspot_get(vm, 0, HOTSPOT_CODE_HEAP);
	uint64_t heaps = hotspot_get(vm, 0, HOTSPOT_CODE_HEAPS);
	return heaps && index < MOST_HEAPS && index < hotspot_get(vm, heaps, HOTSPOT_ARRAY_LENGTH)
	               ? memory_word(vm->memory, hotspot_get(vm, heaps, HOTSPOT_ARRAY_DATA) + index * WORD)
	               : 0;
}

static bool read_blob(const struct hotspot *vm, uint64_t at, struct hotspot_blob *blob)
{
	uint64_t size = hotspot_get(vm, at, HOTSPOT_BLOB_SIZE);
	*blob = (struct hotspot_blob){
		.address = at,
		.code_begin = hotspot_has(vm, HOTSPOT_BLOB_CODE_BEGIN)
	                              ? hotspot_get(vm, at, HOTSPOT_BLOB_CODE_BEGIN)
	                              : at + hotspot_get(vm, at, HOTSPOT_BLOB_CODE_OFFSET),
		.code_end = at + (hotspot_get(vm, at, HOTSPOT_BLOB_DATA_OFFSET) ?: size),
		.frame_size = (int64_t)(int32_t)hotspot_get_signed(vm, at, HOTSPOT_BLOB_FRAME_SIZE) * WORD,
		.frame_complete = hotspot_get_signed(vm, at, HOTSPOT_BLOB_FRAME_COMPLETE),
	};
	return at < blob->code_begin && blob->code_begin < blob->code_end && blob->code_end <= at + size &&
	       size < LARGEST_BLOB;
}

bool hotspot_find_blob(const struct hotspot *vm, uint64_t address, struct hotspot_blob *blob)
{
	uint64_t at = 0;
	for (uint64_t i = 0, heap; !at && (heap = code_heap(vm, i)); i++)
		at = find_in_heap(vm, heap, address);
	return at && read_blob(vm, at, blob) && blob->code_begin <= address && address < blob->code_end;
}

void hotspot_each_blob(const struct hotspot *vm,
                       void (*visit)(void *context, const struct hotspot_blob *blob), void *context)
{
	struct hotspot_blob blob;
	for (uint64_t i = 0, heap; (heap = code_heap(vm, i)); i++) {
		uint64_t space = heap + hotspot_offset(vm, HOTSPOT_HEAP_MEMORY),
			 end = hotspot_get(vm, space, HOTSPOT_SPACE_HIGH);
		uint64_t shift = MIN(hotspot_get(vm, heap, HOTSPOT_HEAP_SEGMENT_SHIFT), MOST_SEGMENT_SHIFT);
		for (uint64_t at = hotspot_get(vm, space, HOTSPOT_SPACE_LOW), size;
		     at < end && (size = hotspot_get(vm, at, HOTSPOT_BLOCK_LENGTH) << shift) &&
		     size <= end - at;
		     at += size)
			if (hotspot_get(vm, at, HOTSPOT_BLOCK_IS_USED) &&
			    read_blob(vm, at + hotspot_size(vm, HOTSPOT_TYPE_HEAP_BLOCK), &blob))
				visit(context, &blob);
	}
}

const char *hotspot_tier_name(int level)
{
	static const char *const tiers[] = {NULL, "c1", "c1", "c1", "c2"};
	return (unsigned)level < ARRAY_SIZE(tiers) ? tiers[level] : NULL;
}

bool hotspot_is_container(const char *name)
{
	return text_after(name, "StubRoutines") || text_after(name, "vtable chunks") ||
	       text_after(name, "MethodHandles adapters");
}

size_t hotspot_stable_name_length(const char *name)
{
	return text_after(name, "I2C/C2I") ? strcspn(name, "(") : strlen(name);
}

/* Each has one oop map. Without the fields, there may be any number. */
static uint32_t count_safepoints(const struct hotspot *vm, uint64_t nmethod)
{
	enum hotspot_field count = hotspot_has(vm, HOTSPOT_OOP_MAP_COUNT) ? HOTSPOT_OOP_MAP_COUNT
	                                                                  : HOTSPOT_MUTABLE_OOP_MAP_COUNT;
	if (!hotspot_has(vm, HOTSPOT_BLOB_OOP_MAPS) || !hotspot_has(vm, count))
		return UINT32_MAX;
	uint64_t maps = hotspot_get(vm, nmethod, HOTSPOT_BLOB_OOP_MAPS);
	return maps ? hotspot_get(vm, maps, count) : 0;
}

struct hotspot_nmethod hotspot_read_nmethod(const struct hotspot *vm, const struct hotspot_blob *blob)
{
	return (struct hotspot_nmethod){
		.original_pc_slot = hotspot_get_signed(vm, blob->address, HOTSPOT_NMETHOD_ORIGINAL_PC),
		.stubs_begin = blob->address + hotspot_get(vm, blob->address, HOTSPOT_NMETHOD_STUB_OFFSET),
		.compile_id = hotspot_get(vm, blob->address, HOTSPOT_NMETHOD_COMPILE_ID),
		.level = (int)hotspot_get_signed(vm, blob->address, HOTSPOT_NMETHOD_LEVEL),
		.safepoint_count = count_safepoints(vm, blob->address),
	};
}

bool hotspot_is_coarse(const struct hotspot_nmethod *nmethod, uint64_t position_count)
{
	return position_count <= nmethod->safepoint_count;
}

uint64_t hotspot_verified_entry(const struct hotspot *vm, const struct hotspot_blob *blob)
{
	uint64_t entry =
		hotspot_has(vm, HOTSPOT_NMETHOD_ENTRY)
			? hotspot_get(vm, blob->address, HOTSPOT_NMETHOD_ENTRY)
			: blob->code_begin + hotspot_get(vm, blob->address, HOTSPOT_NMETHOD_ENTRY_OFFSET);
	return blob->code_begin <= entry && entry < blob->code_end ? entry : blob->code_begin;
}

struct hotspot_bytecode hotspot_read_bytecode(const struct hotspot *vm, uint64_t method)
{
	uint64_t constant_part = method ? hotspot_get(vm, method, HOTSPOT_METHOD_CONST_METHOD) : 0;
	if (!constant_part)
		return (struct hotspot_bytecode){0};
	return (struct hotspot_bytecode){
		.start = constant_part + hotspot_size(vm, HOTSPOT_TYPE_CONST_METHOD),
		.size = hotspot_get(vm, constant_part, HOTSPOT_CONST_METHOD_CODE_SIZE),
	};
}

void hotspot_each_codelet(const struct hotspot *vm, hotspot_code_visitor *visit, void *context)
{
	uint64_t queue = hotspot_get(vm, 0, HOTSPOT_INTERPRETER_CODE);
	if (!queue)
		return;
	uint64_t buffer = hotspot_get(vm, queue, HOTSPOT_QUEUE_BUFFER);
	uint64_t end = buffer + hotspot_get(vm, queue, HOTSPOT_QUEUE_END);
	for (uint64_t at = buffer + hotspot_get(vm, queue, HOTSPOT_QUEUE_BEGIN), size, count = 0;
	     at < end && count < MOST_CODELETS; at += size, count++) {
		char description[96];
		size = hotspot_get(vm, at, HOTSPOT_CODELET_SIZE);
		if (!size)
			return;
		memory_read_string(vm->memory, hotspot_get(vm, at, HOTSPOT_CODELET_DESCRIPTION), description,
		                   sizeof(description));
		visit(context, at, size, description);
	}
}
