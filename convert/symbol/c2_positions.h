/* Corrects a fault in the positions that HotSpot's C2 compiler gives to instructions between safepoints.
 *
 * C2 stamps each node that it makes with the position that it is parsing. It inlines some calls, such as
 * those that box a number, only after parsing, and then leaves the stamp set to the last of those. So all
 * that it makes while optimising, such as loop counters, range checks and barriers, claims to belong to that
 * one call, wherever in the method the call is. Positions at calls and safepoints are not affected. */
#pragma once

#include "convert/space/code.h"

/* For each range of code that has some, the index of the range whose scope to show. That is its own, or for
 * one with the stale position the next that has another, from the same loop if it is in one. NULL if no
 * position is stale. The caller frees it. */
uint32_t *c2_correct_positions(const struct code *code);
