#include "convert/runtime/jvm/c2_positions.h"

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/runtime/jvm/architecture.h"

/* An inlined call's own instructions, its null check and its test of the class, lie next to the callee's. The
 * stale position is followed by many others, all over the method. In javac's code that is over a third of a
 * method's positions, and for any sound call at most a sixth. */
enum { LEAST_FOLLOWERS = 3, POSITIONS_PER_FOLLOWER = 4 };
enum { MOST_RANGES_IN_LOOP = 1024 };

/* A method and bytecode index, with all its callers. Several scopes may describe the same one. */
struct position {
	uint32_t caller, followers, thread_loads;
	bool is_inlined_call, is_in_use;
};

struct positions {
	VECTOR(struct position) items; /* the first stands for no position */
	uint32_t *of_scope;
	uint32_t stale, thread; /* each may be 0 */
};

static void number_positions(const struct code_facts *facts, struct positions *positions)
{
	CLEANUP(intern_free) struct intern_table seen = {0};
	positions->of_scope = xcalloc(facts->scopes.count + 1, sizeof(uint32_t));
	vector_push(&positions->items, (struct position){0});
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

/* The ranges of the stale position, once that is known, are passed over. */
static void count_followers(const struct code_facts *facts, struct positions *positions)
{
	CLEANUP(int_map_free) struct int_map pairs = {0};
	uint32_t previous = 0;
	vector_each (position, &positions->items)
		position->followers = 0;
	vector_each (range, &facts->ends) {
		uint32_t number = positions->of_scope[range->scope];
		uint64_t pair = (uint64_t)previous << 32 | number;
		positions->items.items[number].is_in_use = true;
		if (number == positions->stale)
			continue;
		if (previous && !is_within(positions, number, previous) && !int_map_get(&pairs, pair)) {
			int_map_set(&pairs, pair, true);
			positions->items.items[previous].followers++;
		}
		previous = number;
	}
}

/* 0 if there is none. */
static uint32_t find_stale_position(const struct positions *positions)
{
	const struct position *all = positions->items.items;
	uint32_t stale = 0, in_use = 0;
	for (uint32_t number = 1; number < positions->items.count; number++) {
		in_use += all[number].is_in_use;
		if (all[number].is_inlined_call && all[number].followers > all[stale].followers)
			stale = number;
	}
	return all[stale].followers >= MAX(LEAST_FOLLOWERS, in_use / POSITIONS_PER_FOLLOWER) ? stale : 0;
}

/* The position that most of the loads from the thread's own data have; 0 unless it is scattered. */
static uint32_t find_thread_position(const struct code_facts *facts,
                                     const struct hotspot_architecture *hotspot,
                                     const struct machine_code *code, struct positions *positions)
{
	struct position *all = positions->items.items;
	uint32_t best = 0;
	uint64_t at = 0;
	vector_each (range, &facts->ends) {
		uint32_t number = positions->of_scope[range->scope];
		bool has_load = false;
		while (at < MIN(range->end, code->size))
			has_load |= hotspot->loads_from_thread(code, &at);
		if (has_load && number != positions->stale &&
		    ++all[number].thread_loads > all[best].thread_loads)
			best = number;
	}
	return all[best].thread_loads > 1 && all[best].followers >= LEAST_FOLLOWERS ? best : 0;
}

enum trust { TRUST_STALE, TRUST_THREAD, TRUST_FULL };

struct correction {
	const struct code_facts *facts;
	struct positions positions;
	uint32_t *shown;
	bool *is_settled;
};

static enum trust trust_of(const struct correction *correction, size_t range)
{
	const struct positions *positions = &correction->positions;
	uint32_t number = positions->of_scope[correction->facts->ends.items[range].scope];
	return number == positions->stale    ? TRUST_STALE
	       : number == positions->thread ? TRUST_THREAD
	                                     : TRUST_FULL;
}

/* Gives each of these ranges the position of the next among those that are trusted most, or else of the last.
 */
static void settle(struct correction *correction, size_t first, size_t end)
{
	enum trust best = TRUST_STALE;
	size_t trusted = first;
	for (size_t i = first; i < end; i++) {
		best = MAX(best, trust_of(correction, i));
		trusted = trust_of(correction, i) == best ? i : trusted;
	}
	for (size_t i = end; best != TRUST_STALE && i-- > first;) {
		trusted = trust_of(correction, i) == best ? i : trusted;
		correction->shown[i] = correction->is_settled[i] ? correction->shown[i] : trusted;
		correction->is_settled[i] = true;
	}
}

/* Little of an unrolled loop keeps its stamp, and what follows it may be another loop. A loop ends in a
 * branch backward, so inner loops come first. */
static void settle_loops(struct correction *correction, const struct architecture *architecture,
                         const struct machine_code *code)
{
	for (uint64_t at = 0; at < code->size;) {
		struct instruction instruction = architecture->decode(code, at);
		at += MAX(instruction.length, 1);
		if (instruction.flow != FLOW_BRANCH || instruction.target >= at)
			continue;
		size_t first = vector_count_up_to(&correction->facts->ends, end, instruction.target),
		       end = vector_count_up_to(&correction->facts->ends, end, at);
		if (end - first <= MOST_RANGES_IN_LOOP)
			settle(correction, first, end);
	}
}

uint32_t *c2_correct_positions(const struct code *code)
{
	const struct code_facts *facts = code->facts;
	struct correction correction = {facts};
	struct positions *positions = &correction.positions;
	const struct architecture *architecture = architecture_by_elf_machine(code->source->machine);
	const struct hotspot_architecture *hotspot = hotspot_on(architecture);
	/* Without the instructions, only the stale position is corrected, and loops are not told apart. */
	struct machine_code bytes = {0, code->bytes, hotspot && code->bytes ? code->size : 0};
	/* Code that was compiled with no agent has positions at its safepoints alone, which are right. */
	vector_each (range, &facts->ends)
		if (range->approximate)
			return NULL;
	number_positions(facts, positions);
	count_followers(facts, positions);
	positions->stale = find_stale_position(positions);
	count_followers(facts, positions);
	positions->thread = find_thread_position(facts, hotspot, &bytes, positions);
	if (positions->stale || positions->thread) {
		correction.shown = xcalloc(facts->ends.count, sizeof(*correction.shown));
		correction.is_settled = xcalloc(facts->ends.count, sizeof(bool));
		settle_loops(&correction, architecture, &bytes);
		settle(&correction, 0, facts->ends.count);
	}
	vector_free(&positions->items);
	free(positions->of_scope);
	free(correction.is_settled);
	return correction.shown;
}
