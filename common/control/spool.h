/* Where an agent gathers records for a recorder's file, since a system call for each would be most of its
 * cost. It is memory that the two share, so the recorder can write out what a killed process leaves. */
#pragma once

#include <stdint.h>

#include "common/control/deep_copies.h"

enum { SPOOL_CAPACITY = 1 << 17 };

struct spool {
	_Atomic uint32_t size; /* of whole records; 0 while they are being written out */
	uint8_t bytes[SPOOL_CAPACITY];
};

struct spools {
	struct spool dump, journal;
	struct deep_copies deep;
	/* A recorder that keeps only its latest stretch sets the first now and then. The agent clears it, and
	 * from `forgot_at` on it journals a method or a shared frame again before it names it by its id. */
	_Atomic uint32_t is_to_forget;
	_Atomic uint64_t forgot_at;
};
