#include "convert/symbol/c2_positions.h"

#include <elf.h>

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/unwind/decode_x86_64.h"

/* An inlined call's own instructions, its null check and its test of the class, lie next to the callee's. The
 * stale position is followed by many others, all over the method. In javac's code that is over a third of a
 * method's positions, and for any sound call at most a sixth. */
enum { LEAST_FOLLOWERS = 3, POSITIONS_PER_FOLLOWER = 4 };
enum { MOST_USUAL_FOLLOWERS = 4, MOST_RANGES_IN_LOOP = 1024 };

/* A method and bytecode index, with all its callers. Several scopes may describe the same one. */
struct position {
	uint32_t caller, followers;
	bool is_inlined_call, is_in_use;
};

struct positions {
	VECTOR(struct position) items; /* the first stands for no position */
	uint32_t *of_scope;
	uint32_t stale; /* or 0 */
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

struct correction {
	const struct code_facts *facts;
	struct positions positions;
	uint32_t *shown;
	bool *is_settled;
};

static uint32_t position_of(const struct correction *correction, size_t range)
{
	return correction->positions.of_scope[correction->facts->ends.items[range].scope];
}

/* Besides the stale position, that of a value which the whole method shares is scattered too. The usual one
 * is the thread's address, which has the position of its first use. */
static bool is_telling(const struct correction *correction, size_t range)
{
	const struct positions *positions = &correction->positions;
	uint32_t number = position_of(correction, range);
	return number != positions->stale && positions->items.items[number].followers <= MOST_USUAL_FOLLOWERS;
}

/* Little of an unrolled loop keeps its stamp, and what follows may belong to another loop. */
static void settle_loop(struct correction *correction, size_t first, size_t end)
{
	size_t next = end;
	while (next > first && !is_telling(correction, next - 1))
		next--;
	for (size_t i = end, telling = next - 1; i-- > first;) {
		telling = is_telling(correction, i) ? i : telling;
		if (next > first && !correction->is_settled[i] &&
		    position_of(correction, i) == correction->positions.stale)
			correction->shown[i] = telling;
		correction->is_settled[i] = true;
	}
}

/* A loop ends in a branch backward, so inner loops come first. */
static void settle_loops(struct correction *correction, const struct code *code)
{
	struct machine_code bytes = {0, code->bytes, code->bytes ? code->size : 0};
	for (uint64_t at = 0; at < bytes.size;) {
		struct x86_instruction instruction = x86_decode(&bytes, at);
		at += MAX(instruction.length, 1);
		if (instruction.action != X86_BRANCH || (uint64_t)instruction.source.value >= at)
			continue;
		size_t first = vector_count_up_to(&code->facts->ends, end,
		                                  (uint64_t)instruction.source.value),
		       end = vector_count_up_to(&code->facts->ends, end, at);
		if (end - first <= MOST_RANGES_IN_LOOP)
			settle_loop(correction, first, end);
	}
}

uint32_t *c2_correct_positions(const struct code *code)
{
	struct correction correction = {code->facts};
	size_t count = code->facts->ends.count;
	number_positions(code->facts, &correction.positions);
	count_followers(code->facts, &correction.positions);
	correction.positions.stale = find_stale_position(&correction.positions);
	if (correction.positions.stale) {
		count_followers(code->facts, &correction.positions);
		uint32_t *shown = correction.shown = xcalloc(count, sizeof(*shown));
		correction.is_settled = xcalloc(count, sizeof(bool));
		for (size_t i = count; i-- > 0;)
			shown[i] = position_of(&correction, i) == correction.positions.stale && i + 1 < count
			                   ? shown[i + 1]
			                   : i;
		if (code->source->dump.framed.subject == EM_X86_64)
			settle_loops(&correction, code);
	}
	vector_free(&correction.positions.items);
	free(correction.positions.of_scope);
	free(correction.is_settled);
	return correction.shown;
}
