/* How an agent hands sampled allocations to the recorder. They have a sample pool of their own, in which a
 * sample's weight is in bytes and its stack copy comes after a struct allocation_facts. */
#pragma once

#include <stdint.h>

/* A sample that weighs this is a message for the user, which stands in place of the type. */
enum { ALLOCATION_MESSAGE_WEIGHT = 0 };
enum { LONGEST_ALLOCATED_TYPE = 238 };

struct allocation_facts {
	uint64_t id;
	double objects;
	uint8_t is_tracked; /* for the event `live` */
	char type[LONGEST_ALLOCATED_TYPE + 1];
};
