#include "convert/resolve/health.h"

static uint32_t frame_flaws(struct health *health, const struct frame *frame, enum walk_end end)
{
	uint32_t flaws = frame->approximate << FLAW_APPROXIMATE;
	if (end == END_CALLCHAIN && runtime_table[frame->runtime]->needs_stack_copies)
		flaws |= 1 << FLAW_NEEDS_STACK_COPY;
	if (frame->name)
		return flaws;
	if (frame->is_jit)
		return flaws | 1 << FLAW_UNNAMED_JIT;
	if (frame->runtime == RUNTIME_KERNEL)
		return flaws | 1 << FLAW_UNNAMED_KERNEL;
	if (!frame->module)
		return flaws | (end == END_CALLCHAIN) << FLAW_BROKEN_CALLCHAIN;
	++*vector_slot(&health->unnamed_by_module, frame->module);
	return flaws | 1 << FLAW_UNNAMED_NATIVE;
}

void health_add(struct health *health, const struct sample *sample, const struct frame_table *table)
{
	uint32_t flaws = 0;
	uint64_t named = 0, jit = 0, named_jit = 0;
	if (sample->end == END_NO_UNWIND_INFO && !health->copy_size)
		flaws |= 1 << FLAW_NO_STACK;
	vector_each (entry, &sample->frames) {
		const struct frame *frame = frame_table_get(table, entry->id);
		named += frame->name != 0;
		jit += frame->is_jit;
		named_jit += frame->is_jit && frame->name;
		flaws |= frame_flaws(health, frame, sample->end);
	}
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
	idle_times_free(&health->idle);
	int_map_free(&health->stack_roots);
	int_map_free(&health->deepest_cuts);
}
