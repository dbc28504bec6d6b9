/* Corrects two faults in the positions that HotSpot's C2 compiler gives to instructions between safepoints.
 * Positions at calls and safepoints have neither.
 *
 * C2 stamps each node that it makes with the position that it is parsing. It inlines some calls, such as
 * those that box a number, only after parsing, and then leaves the stamp set to the last of those. So all
 * that it makes while optimising, such as unrolled loops, range checks and barriers, has that stale position.
 *
 * A method also has a single node for the thread's address, with the position of its first use. Every
 * allocation, barrier and poll loads from that address, and those loads take on its position. */
#pragma once

#include "convert/space/code.h"

/* For each range of code that has some, the index of the range whose scope to show. That is its own, or for
 * one with a faulty position the next that has a sound one, from the same loop if it is in one. NULL if no
 * position is faulty. The caller frees it. */
uint32_t *c2_correct_positions(const struct code *code);
