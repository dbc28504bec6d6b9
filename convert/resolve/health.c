#include "convert/resolve/health.h"

#include "common/base/text.h"
#include "convert/read/perf/stack_marks.h"
#include "convert/symbol/remedies.h"

/* What a frame tells of a sample's health. It is worked out once for each distinct frame. */
enum trait {
	IS_NAMED = 1 << 0,
	IS_JIT = 1 << 1,
	IS_MANAGED = 1 << 2,
	IS_INTERPRETER = 1 << 3,
	IS_UNSAMPLED = 1 << 4,
	IS_APPROXIMATE = 1 << 5,
	NEEDS_STACK_COPY = 1 << 6,
	IS_UNNAMED_JIT = 1 << 7,
	IS_UNNAMED_KERNEL = 1 << 8,
	IS_UNNAMED_NATIVE = 1 << 9,
	IS_UNMAPPED = 1 << 10,
};

static enum trait trait_of_unnamed(const struct frame *frame)
{
	if (frame->is_jit)
		return IS_UNNAMED_JIT;
	if (frame->runtime == RUNTIME_KERNEL)
		return IS_UNNAMED_KERNEL;
	return frame->module ? IS_UNNAMED_NATIVE : IS_UNMAPPED;
}

static unsigned traits_of(const struct frame_table *table, const struct frame *frame)
{
	const char *name = frame_name(table, frame);
	return (frame->name ? IS_NAMED : trait_of_unnamed(frame)) | (frame->is_jit ? IS_JIT : 0) |
	       (frame->runtime != RUNTIME_NATIVE && frame->runtime != RUNTIME_KERNEL ? IS_MANAGED : 0) |
	       (remedy_for_missing_frames(name) ? IS_INTERPRETER : 0) |
	       (text_after(name, UNSAMPLED_LABEL) ? IS_UNSAMPLED : 0) |
	       (frame->approximate ? IS_APPROXIMATE : 0) |
	       (runtime_table[frame->runtime]->needs_stack_copies ? NEEDS_STACK_COPY : 0);
}

static void note_new_frames(struct health *health, const struct frame_table *table)
{
	while (health->traits.count <= intern_count(&table->frames)) {
		uint32_t id = health->traits.count;
		vector_push(&health->traits, id ? traits_of(table, frame_table_get(table, id)) : 0);
	}
}

/* Code that no agent saw being compiled has no positions, or only approximate ones. */
static bool predates_agent(const struct code *code)
{
	return code && code->facts && (!code->facts->ends.count || code->facts->ends.items->approximate);
}

/* A side stack that is another sample's is approximate all through, and generated code only at the top. */
static bool has_exact_side_frame(const struct sample *sample)
{
	vector_each (frame, &sample->frames)
		if (frame->physical && is_side_frame(frame->physical) && !frame->physical->place.approximate)
			return true;
	return false;
}

static enum flaw doubt_of_place(const struct health *health, const struct sample *sample,
                                const struct physical_frame *physical)
{
	if (physical->in_kernel)
		return FLAW_BORROWED_KERNEL_FRAMES;
	if (health->copy_was_full && sample->end == END_ROOT)
		return FLAW_JOINED_STACK;
	if (is_side_frame(physical))
		return has_exact_side_frame(sample) ? FLAW_LATE_AGENT : FLAW_UNPAIRED_SIDE_STACK;
	return physical->place.code ? FLAW_DOUBTFUL_CODE : FLAW_GUESSED_CALLER;
}

static enum flaw doubt_of_frame(struct health *health, const struct sample *sample,
                                const struct physical_frame *physical, const char *tier)
{
	if (physical->place.approximate)
		return doubt_of_place(health, sample, physical);
	if (!remedy_for_tier(tier))
		return predates_agent(physical->place.code) ? FLAW_LATE_AGENT : FLAW_INFERRED_LINE;
	health->remedies[FLAW_TIER_LACKS_POSITIONS] = remedy_for_tier(tier);
	return FLAW_TIER_LACKS_POSITIONS;
}

/* The innermost approximate frame gives the cause. That the shortest waits borrow a stack is no defect: they
 * are many, and weigh little. */
static uint32_t doubts(struct health *health, const struct sample *sample, const struct frame_table *table)
{
	vector_each (entry, &sample->frames) {
		const struct frame *frame = frame_table_get(table, entry->id);
		if (!frame->approximate || sample->wait)
			continue;
		enum flaw cause = entry->physical ? doubt_of_frame(health, sample, entry->physical,
		                                                   frame_table_text(table, frame->tier))
		                                  : FLAW_APPROXIMATE;
		return 1U << FLAW_APPROXIMATE | 1U << cause;
	}
	return 0;
}

static uint32_t flaws_of_traits(unsigned traits, enum walk_end end)
{
	return (end == END_CALLCHAIN && (traits & NEEDS_STACK_COPY)) << FLAW_NEEDS_STACK_COPY |
	       (end == END_CALLCHAIN && (traits & IS_UNMAPPED)) << FLAW_BROKEN_CALLCHAIN |
	       !!(traits & IS_UNNAMED_JIT) << FLAW_UNNAMED_JIT |
	       !!(traits & IS_UNNAMED_KERNEL) << FLAW_UNNAMED_KERNEL;
}

/* The outermost interpreter gives the remedy. */
static uint32_t note_missing_frames(struct health *health, const struct sample *sample,
                                    const struct frame_table *table)
{
	vector_each (entry, &sample->frames)
		if (health->traits.items[entry->id] & IS_INTERPRETER)
			health->remedies[FLAW_MISSING_FRAMES] = remedy_for_missing_frames(
				frame_name(table, frame_table_get(table, entry->id)));
	return 1 << FLAW_MISSING_FRAMES;
}

/* An unnamed caller hides no time, so only the function that was running counts. */
static uint32_t flaws_of_top(struct health *health, const struct sample *sample,
                             const struct frame_table *table)
{
	vector_each (entry, &sample->frames) {
		const struct frame *frame = frame_table_get(table, entry->id);
		if (frame->runtime == RUNTIME_KERNEL)
			continue;
		if (frame->name || frame->is_jit || !frame->module || sample->wait)
			break;
		++*vector_slot(&health->unnamed_by_module, frame->module);
		return 1 << FLAW_UNNAMED_NATIVE;
	}
	return 0;
}

static uint32_t flaws_of_end(const struct health *health, enum walk_end end)
{
	if (end != END_NO_UNWIND_INFO && end != END_UNREADABLE)
		return 0;
	return 1 << (health->copy_size || health->maker == MADE_BY_JITSTACK ? FLAW_BROKEN_WALK
	                                                                    : FLAW_NO_STACK);
}

void health_add(struct health *health, const struct sample *sample, enum event_kind kind,
                const struct frame_table *table)
{
	uint64_t named = 0, jit = 0, named_jit = 0;
	unsigned any = 0;
	note_new_frames(health, table);
	vector_each (entry, &sample->frames) {
		unsigned traits = health->traits.items[entry->id];
		any |= traits;
		named += !!(traits & IS_NAMED);
		jit += !!(traits & IS_JIT);
		named_jit += (traits & (IS_NAMED | IS_JIT)) == (IS_NAMED | IS_JIT);
	}
	uint32_t flaws = flaws_of_end(health, sample->end) | flaws_of_traits(any, sample->end);
	if (any & IS_UNNAMED_NATIVE)
		flaws |= flaws_of_top(health, sample, table);
	if (any & IS_APPROXIMATE)
		flaws |= doubts(health, sample, table);
	if ((any & IS_INTERPRETER) && !(any & IS_MANAGED))
		flaws |= note_missing_frames(health, sample, table);
	health->samples_threads |= kind != EVENT_ALLOC && kind != EVENT_LIVE;
	if (kind == EVENT_CPU_TIME) {
		health->cpu_time += sample->weight;
		health->unsampled_time += any & IS_UNSAMPLED ? sample->weight : 0;
	}
	health->copy_was_full = false;
	health->samples += sample->count;
	health->frames += sample->count * sample->frames.count;
	health->named_frames += sample->count * named;
	health->jit_frames += sample->count * jit;
	health->named_jit_frames += sample->count * named_jit;
	health->ends[sample->end] += sample->count;
	for (; flaws; flaws &= flaws - 1)
		health->flawed[__builtin_ctz(flaws)] += sample->count;
}

void health_add_walk(struct health *health, const struct sample *sample, struct walk_extent walk)
{
	uint32_t thread = sample->tid;
	health->copy_size = MAX(health->copy_size, walk.copy_size);
	health->copy_was_full = walk.copy_is_full;
	if (sample->end == END_ROOT)
		int_map_set(&health->stack_roots, thread, walk.last_sp);
	if (sample->end != END_TRUNCATED || !walk.copy_is_full)
		return;
	health->flawed[FLAW_TRUNCATED]++;
	uint64_t deepest = int_map_get(&health->deepest_cuts, thread);
	if (!deepest || walk.first_sp < deepest)
		int_map_set(&health->deepest_cuts, thread, walk.first_sp);
}

void health_free(struct health *health)
{
	vector_free(&health->unnamed_by_module);
	vector_free(&health->traits);
	idle_times_free(&health->idle);
	int_map_free(&health->stack_roots);
	int_map_free(&health->deepest_cuts);
}
