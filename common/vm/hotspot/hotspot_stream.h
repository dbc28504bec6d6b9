/* HotSpot's compressed streams of numbers. After a failed read, each gives zeros. */
#pragma once

#include "common/base/alloc.h"
#include "common/vm/hotspot/hotspot_structs.h"

struct hotspot_stream {
	const struct hotspot *vm;
	uint64_t at;
};

static inline uint8_t hotspot_take_byte(struct hotspot_stream *stream)
{
	uint8_t byte;
	return memory_read(stream->vm->memory, stream->at++, &byte, 1) ? byte : 0;
}

/* UNSIGNED5. The JDKs that have a structure of flags in each method also avoid the byte 0. */
static inline uint32_t hotspot_take_number(struct hotspot_stream *stream)
{
	enum { MOST_BYTES = 5, BITS_PER_BYTE = 6, FIRST_CONTINUING_BYTE = 192 };
	uint32_t sum = 0, excess = hotspot_has(stream->vm, HOTSPOT_CONST_METHOD_FLAG_SET);
	for (int i = 0; i < MOST_BYTES; i++) {
		uint8_t byte = hotspot_take_byte(stream);
		sum += (MAX(byte, excess) - excess) << i * BITS_PER_BYTE;
		if (byte < FIRST_CONTINUING_BYTE)
			break;
	}
	return sum;
}

static inline uint32_t hotspot_take_signed(struct hotspot_stream *stream)
{
	uint32_t zigzag = hotspot_take_number(stream);
	return zigzag >> 1 ^ -(zigzag & 1);
}
