/* Remembers the jitdump index of the code at each address, which a move record must repeat. Thread-safe. */
#pragma once

#include <stdint.h>

#define UNKNOWN_LOAD_INDEX UINT32_MAX

void load_indexes_set(uint64_t address, uint64_t index);
uint64_t load_indexes_get(uint64_t address);
