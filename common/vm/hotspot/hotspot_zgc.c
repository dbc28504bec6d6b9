#include "common/vm/hotspot/hotspot_zgc.h"

#include "common/base/alloc.h"
#include "common/vm/hotspot/hotspot_flags.h"

enum { WORD = 8, GRANULE_SHIFT = 21, LARGEST_HEAP_STRUCTURE = 1 << 16, MOST_PROBES = 1 << 10 };
enum { OLD, YOUNG };
/* A forwarding entry has a bit that says it is in use, the new offset in the heap, and the old place in its
 * page. */
enum { NEW_OFFSET_BITS = 45 };
/* A generational reference has one of four remap bits set, and its address right above that. The bit's number
 * among the four has a parity for each generation, which flips when that relocates. */
enum { REMAP_SHIFT = 12, REMAP_MASK = 0xf, YOUNG_PARITY = 1, OLD_PARITY = 2, REMEMBERED_BITS = 0x30 };

/* JDK 21 has both kinds of ZGC, and there the names of the older one start with an X. */
struct flavour {
	enum hotspot_field globals, good_colour, offset_mask, heap, page_table, forwarding_type;
};
static const struct flavour generational = {HOTSPOT_Z_GLOBALS,     HOTSPOT_Z_LOAD_GOOD_MASK,
                                            HOTSPOT_Z_OFFSET_MASK, HOTSPOT_Z_HEAP,
                                            HOTSPOT_Z_PAGE_TABLE,  HOTSPOT_TYPE_Z_FORWARDING},
			    single = {HOTSPOT_Z_GLOBALS, HOTSPOT_Z_GOOD_MASK,  HOTSPOT_Z_OFFSET_MASK,
                                      HOTSPOT_Z_HEAP,    HOTSPOT_Z_PAGE_TABLE, HOTSPOT_TYPE_Z_FORWARDING},
			    renamed = {HOTSPOT_X_GLOBALS, HOTSPOT_X_GOOD_MASK,  HOTSPOT_X_OFFSET_MASK,
                                       HOTSPOT_X_HEAP,    HOTSPOT_X_PAGE_TABLE, HOTSPOT_TYPE_X_FORWARDING};

/* A table is a count of granules and a pointer. A single generation's follows the page table. VMStructs omits
 * those of two generations, which each follow pointers to the heap's first member and to the page table. */
static void find_forwardings(const struct hotspot *vm, const struct flavour *flavour, struct hotspot_zgc *zgc)
{
	struct table {
		uint64_t granules, map;
	};
	struct {
		uint64_t allocator, pages;
		struct table forwardings;
	} generation;
	uint64_t heap = hotspot_get(vm, 0, HOTSPOT_COLLECTED_HEAP) + hotspot_offset(vm, flavour->heap);
	uint64_t pages = heap + hotspot_offset(vm, flavour->page_table);
	if (!zgc->is_generational) {
		zgc->forwardings[OLD] =
			memory_word(vm->memory, pages + sizeof(struct table) + offsetof(struct table, map));
		return;
	}
	size_t count = 0, size = MIN(hotspot_size(vm, flavour->heap), LARGEST_HEAP_STRUCTURE);
	for (size_t at = 0; at < size && count < ARRAY_SIZE(zgc->forwardings); at += WORD)
		if (memory_read(vm->memory, heap + at, &generation, sizeof(generation)) &&
		    generation.allocator == heap && generation.pages == pages)
			zgc->forwardings[count++] = generation.forwardings.map;
}

struct hotspot_zgc hotspot_zgc_of(const struct hotspot *vm)
{
	if (!hotspot_find_flag(vm, "UseZGC").is_on)
		return (struct hotspot_zgc){0};
	const struct flavour *flavour =
		!hotspot_has(vm, HOTSPOT_Z_LOAD_GOOD_MASK) ? &single
		: hotspot_has(vm, HOTSPOT_X_GLOBALS) && !hotspot_find_flag(vm, "ZGenerational").is_on
			? &renamed
			: &generational;
	uint64_t globals = hotspot_get(vm, 0, flavour->globals);
	struct hotspot_zgc zgc = {true, flavour == &generational,
	                          hotspot_get(vm, globals, flavour->good_colour),
	                          memory_word(vm->memory, hotspot_get(vm, globals, flavour->offset_mask)),
	                          hotspot_size(vm, flavour->forwarding_type)};
	/* JDK 11's experimental ZGC forwards in another way. */
	if (zgc.forwarding_size)
		find_forwardings(vm, flavour, &zgc);
	return zgc;
}

/* Thomas Wang's hash of 32 bits, which ZGC uses. */
static uint32_t first_probe(uint32_t key)
{
	key = ~key + (key << 15);
	key ^= key >> 12;
	key *= 5;
	key ^= key >> 4;
	key *= 2057;
	return key ^ key >> 16;
}

static uint64_t forwarding_of(const struct hotspot *vm, const struct hotspot_zgc *zgc, int generation,
                              uint64_t address)
{
	return memory_word(vm->memory, zgc->forwardings[generation] +
	                                       ((address & zgc->offset_mask) >> GRANULE_SHIFT) * WORD);
}

/* The address itself, if its object has not moved. */
static uint64_t forward(const struct hotspot *vm, const struct hotspot_zgc *zgc, uint64_t forwarding,
                        uint64_t address)
{
	if (!forwarding)
		return address;
	uint64_t page = memory_word(vm->memory, forwarding + hotspot_offset(vm, HOTSPOT_Z_FORWARDING_PAGE));
	uint64_t shift = hotspot_get(vm, forwarding, HOTSPOT_Z_FORWARDING_SHIFT) % 64;
	uint64_t mask =
		memory_word(vm->memory, forwarding + hotspot_offset(vm, HOTSPOT_Z_FORWARDING_ENTRIES)) - 1;
	uint64_t place = ((address & zgc->offset_mask) - page) >> shift;
	for (uint64_t i = 0, start = first_probe(place); i < MOST_PROBES; i++) {
		uint64_t entry = memory_word(vm->memory,
		                             forwarding + zgc->forwarding_size + ((start + i) & mask) * WORD);
		if (!entry)
			break;
		if (entry >> (1 + NEW_OFFSET_BITS) == place)
			return (address & ~zgc->offset_mask) | (entry >> 1 & ((1ULL << NEW_OFFSET_BITS) - 1));
	}
	return address;
}

static uint64_t either_forwarding(const struct hotspot *vm, const struct hotspot_zgc *zgc, uint64_t address)
{
	return forwarding_of(vm, zgc, YOUNG, address) ?: forwarding_of(vm, zgc, OLD, address);
}

static uint64_t load_generational(const struct hotspot *vm, const struct hotspot_zgc *zgc, uint64_t reference,
                                  uint64_t good)
{
	unsigned colour = reference >> REMAP_SHIFT & REMAP_MASK,
		 good_colour = good >> REMAP_SHIFT & REMAP_MASK;
	if (!colour || !good_colour)
		return 0;
	unsigned flipped = __builtin_ctz(colour) ^ __builtin_ctz(good_colour);
	uint64_t address = reference >> (REMAP_SHIFT + __builtin_ctz(colour) + 1);
	if (!flipped || !address)
		return address;
	if (flipped == YOUNG_PARITY)
		return forward(vm, zgc, forwarding_of(vm, zgc, YOUNG, address), address);
	bool is_old = flipped == OLD_PARITY || (reference & REMEMBERED_BITS) == REMEMBERED_BITS;
	return forward(vm, zgc,
	               is_old ? forwarding_of(vm, zgc, OLD, address) : either_forwarding(vm, zgc, address),
	               address);
}

uint64_t hotspot_zgc_load(const struct hotspot *vm, const struct hotspot_zgc *zgc, uint64_t reference)
{
	if (!zgc->is_on || !reference)
		return reference;
	uint64_t good = memory_word(vm->memory, zgc->good_colour_at);
	if (zgc->is_generational)
		return zgc->forwardings[YOUNG] ? load_generational(vm, zgc, reference, good) : 0;
	if (reference & good)
		return reference;
	uint64_t address = good | (reference & zgc->offset_mask);
	return zgc->forwardings[OLD] ? forward(vm, zgc, forwarding_of(vm, zgc, OLD, address), address) : 0;
}

uint64_t hotspot_zgc_load_uncolored(const struct hotspot *vm, const struct hotspot_zgc *zgc,
                                    uint64_t reference)
{
	return zgc->is_generational ? forward(vm, zgc, either_forwarding(vm, zgc, reference), reference)
	                            : hotspot_zgc_load(vm, zgc, reference);
}
