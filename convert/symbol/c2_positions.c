#include "convert/symbol/c2_positions.h"

#include "common/base/int_map.h"
#include "common/base/intern.h"

/* An inlined call's own instructions, its null check and its test of the class, lie next to the callee's. The
 * stale position is followed by many others, all over the method. In javac's code that is over a third of a
 * method's positions, and for any sound call at most a sixth. */
enum { LEAST_FOLLOWERS = 3, POSITIONS_PER_FOLLOWER = 4 };

/* A method and bytecode index, with all its callers. Several scopes may describe the same one. */
struct position {
	uint32_t caller, followers;
	bool is_inlined_call, is_in_use;
};

struct positions {
	VECTOR(struct position) items; /* the first stands for no position */
	uint32_t *of_scope;
};

static void number_positions(const struct code_facts *facts, struct positions *positions)
{
	CLEANUP(intern_free) struct intern_table seen = {0};
	positions->of_scope = xcalloc(facts->scopes.count + 1, sizeof(uint32_t));
	for (size_t i = 0; i < facts->scopes.count; i++) {
		const struct inline_scope *scope = &facts->scopes.items[i];
		uint32_t caller = positions->of_scope[scope->caller];
		uint64_t key[] = {caller, scope->method_id, scope->position};
		uint32_t number = positions->of_scope[i + 1] = intern(&seen, key, sizeof(key));
		vector_slot(&positions->items, number)->caller = caller;
		positions->items.items[caller].is_inlined_call = true;
	}
}

static bool is_within(const struct positions *positions, uint32_t inner, uint32_t outer)
{
	while (inner > outer)
		inner = positions->items.items[inner].caller;
	return inner == outer;
}

/* 0 if there is none. */
static uint32_t find_stale_position(const struct code_facts *facts, struct positions *positions)
{
	CLEANUP(int_map_free) struct int_map pairs = {0};
	struct position *all = positions->items.items;
	uint32_t stale = 0, in_use = 0, previous = 0;
	vector_each (range, &facts->ends) {
		uint32_t number = positions->of_scope[range->scope];
		uint64_t pair = (uint64_t)previous << 32 | number;
		in_use += !all[number].is_in_use;
		all[number].is_in_use = true;
		if (all[previous].is_inlined_call && !is_within(positions, number, previous) &&
		    !int_map_get(&pairs, pair)) {
			int_map_set(&pairs, pair, true);
			stale = ++all[previous].followers > all[stale].followers ? previous : stale;
		}
		previous = number;
	}
	return all[stale].followers >= MAX(LEAST_FOLLOWERS, in_use / POSITIONS_PER_FOLLOWER) ? stale : 0;
}

uint32_t *c2_correct_positions(const struct code_facts *facts)
{
	struct positions positions = {0};
	number_positions(facts, &positions);
	uint32_t stale = find_stale_position(facts, &positions);
	uint32_t *shown = stale ? xcalloc(facts->ends.count, sizeof(*shown)) : NULL;
	for (size_t count = facts->ends.count, i = count; shown && i-- > 0;) {
		bool is_stale = positions.of_scope[facts->ends.items[i].scope] == stale;
		shown[i] = is_stale && i + 1 < count ? shown[i + 1] : i;
	}
	vector_free(&positions.items);
	free(positions.of_scope);
	return shown;
}
