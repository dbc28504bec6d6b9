/* Runs a function that only follows pointers to a flag, as compilers write it: with x0 alone. */
#include "convert/arch/aarch64/decode.h"

enum { MOST_INSTRUCTIONS = 16, PAGE_BITS = 12 };

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1U << count) - 1);
}

static uint64_t page_address(uint32_t word, uint64_t pc)
{
	enum { OFFSET_BITS = 21 };
	uint64_t pages = bits(word, 5, 19) << 2 | bits(word, 29, 2), sign = 1 << (OFFSET_BITS - 1);
	return ((pc >> PAGE_BITS) + (pages ^ sign) - sign) << PAGE_BITS;
}

bool a64_read_flag(const struct memory *memory, uint64_t getter)
{
	uint64_t x0 = 0;
	uint32_t word;
	for (uint64_t pc = getter;
	     pc < getter + MOST_INSTRUCTIONS * sizeof(word) && memory_read(memory, pc, &word, sizeof(word));
	     pc += sizeof(word)) {
		uint64_t immediate = bits(word, 10, 12);
		if ((word & 0x9f00001f) == 0x90000000) /* adrp x0 */
			x0 = page_address(word, pc);
		else if ((word & 0xffc003ff) == 0x91000000) /* add x0, x0, #N */
			x0 += immediate;
		else if ((word & 0x3fc003ff) == 0x39400000) /* ldr of any size, [x0, #N] */
			x0 = memory_word(memory, x0 + (immediate << bits(word, 30, 2)));
		else if ((word & 0x7f8003ff) == 0x53000000 &&
		         bits(word, 16, 6) == bits(word, 10, 6)) /* ubfx of one bit */
			return x0 >> bits(word, 16, 6) & 1;
		else if ((word & 0xff00001f) != 0xb4000000 &&
		         (word & 0xfffff01f) != 0xd503201f) /* cbz x0, and hints */
			break;
	}
	return false;
}
