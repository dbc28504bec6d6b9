#include "agent/v8/load_indexes.h"

#include <stdatomic.h>

/* V8 never says when code dies, so the table has a fixed size and newer code displaces older. V8 keeps its
 * code close together, so by address there are few clashes. One costs stock perf that code's name after a
 * move. */
enum { SLOT_COUNT = 1 << 20, CODE_ALIGNMENT_SHIFT = 6 };

/* The address's upper bits, then the index plus one. */
static _Atomic uint64_t slots[SLOT_COUNT];

static uint32_t tag_of(uint64_t address)
{
	return (address >> CODE_ALIGNMENT_SHIFT) / SLOT_COUNT;
}

void load_indexes_set(uint64_t address, uint64_t index)
{
	slots[(address >> CODE_ALIGNMENT_SHIFT) % SLOT_COUNT] =
		(uint64_t)tag_of(address) << 32 | (uint32_t)(index + 1);
}

uint64_t load_indexes_get(uint64_t address)
{
	uint64_t slot = slots[(address >> CODE_ALIGNMENT_SHIFT) % SLOT_COUNT];
	return slot >> 32 == tag_of(address) ? (uint32_t)(slot - 1) : UNKNOWN_LOAD_INDEX;
}
