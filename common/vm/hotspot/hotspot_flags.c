#include "common/vm/hotspot/hotspot_flags.h"

#include "common/base/text.h"

enum { MOST_FLAGS = 1 << 13, LONGEST_NAME = 64, ORIGIN_MASK = 0xf };

struct hotspot_flag hotspot_find_flag(const struct hotspot *vm, const char *name)
{
	uint64_t entry = hotspot_get(vm, 0, HOTSPOT_FLAGS), count = hotspot_get(vm, 0, HOTSPOT_FLAG_COUNT);
	char found[LONGEST_NAME];
	for (uint64_t i = 0; entry && i < count && i < MOST_FLAGS;
	     i++, entry += hotspot_size(vm, HOTSPOT_TYPE_FLAG)) {
		if (!memory_read_string(vm->memory, hotspot_get(vm, entry, HOTSPOT_FLAG_NAME), found,
		                        sizeof(found)) ||
		    !text_equal(found, name))
			continue;
		uint64_t address = hotspot_get(vm, entry, HOTSPOT_FLAG_ADDRESS);
		uint8_t value;
		if (!address || !memory_read(vm->memory, address, &value, 1) || value > 1)
			break;
		return (struct hotspot_flag){address, value,
		                             !(hotspot_get(vm, entry, HOTSPOT_FLAG_ORIGIN) & ORIGIN_MASK)};
	}
	return (struct hotspot_flag){0};
}
