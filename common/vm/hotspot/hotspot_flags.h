/* HotSpot's -XX flags, as the VM holds them once it has read all of its options, files and variables. */
#pragma once

#include "common/vm/hotspot/hotspot_structs.h"

struct hotspot_flag {
	uint64_t address; /* of its value; 0 if there is no such flag, or it cannot be read */
	bool is_on;
	bool is_default; /* no one has set it, to either value */
};

/* For boolean flags only. */
struct hotspot_flag hotspot_find_flag(const struct hotspot *vm, const char *name);
