/* ZGC's references. Each has a colour beside its address, and one with an old colour may still point at where
 * its object was before the last collection: ZGC mends it only when the program loads it. */
#pragma once

#include "common/vm/hotspot/hotspot_structs.h"

/* All zero for any other collector. */
struct hotspot_zgc {
	bool is_on, is_generational;
	uint64_t good_colour_at, offset_mask;
	uint64_t forwarding_size;
	uint64_t forwardings[2]; /* for each granule: the old generation's or the only one's, and the young
	                            one's */
};

struct hotspot_zgc hotspot_zgc_of(const struct hotspot *vm);
/* The address that the program would get from a reference, or 0 if that is not known. Under any other
 * collector, the reference itself. */
uint64_t hotspot_zgc_load(const struct hotspot *vm, const struct hotspot_zgc *zgc, uint64_t reference);
/* The same for a reference in a thread's own structures, which generational ZGC leaves without a colour. */
uint64_t hotspot_zgc_load_uncolored(const struct hotspot *vm, const struct hotspot_zgc *zgc,
                                    uint64_t reference);
