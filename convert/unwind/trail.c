#include "convert/unwind/trail.h"

/* An interpreted frame's bytes name another method once the VM has reused its handle. */
static bool has_same_code(const struct trail *trail, const struct process *process)
{
	vector_each (feed, &process->feeds)
		if (feed->source->journal &&
		    code_feed_time(feed, feed->source->journal->latest_handle_reuse) > trail->time)
			return false;
	return trail->generation == process->generation;
}

static size_t count_unchanged_steps(const struct trail_part *whole, const struct memory *stack)
{
	size_t next_read = 0;
	for (size_t i = 0; i < whole->steps.count; i++) {
		if (!whole->steps.items[i].is_repeatable)
			return i;
		for (uint64_t value; next_read < whole->steps.items[i].reads_end; next_read++) {
			const struct trail_read *read = &whole->reads.items[next_read];
			if (!memory_read_word(stack, read->address, &value) || value != read->value)
				return i;
		}
	}
	return whole->steps.count;
}

void trail_begin(struct trail *trail, const struct process *process, const struct memory *stack)
{
	trail->fresh.steps.count = trail->fresh.reads.count = 0;
	trail->usable = has_same_code(trail, process) ? count_unchanged_steps(&trail->whole, stack) : 0;
}

static bool are_same_registers(const struct registers *a, const struct registers *b)
{
	if (a->known != b->known)
		return false;
	for (uint32_t left = a->known; left; left &= left - 1)
		if (a->values[__builtin_ctz(left)] != b->values[__builtin_ctz(left)])
			return false;
	return true;
}

static bool are_same_inputs(const struct step_inputs *a, const struct step_inputs *b)
{
	return a->callee_address == b->callee_address && are_same_registers(&a->registers, &b->registers) &&
	       a->foreign_frame_pointer == b->foreign_frame_pointer && a->gap == b->gap &&
	       a->was_interrupted == b->was_interrupted && a->is_approximate == b->is_approximate;
}

static uint64_t sp_of(const struct step_inputs *inputs)
{
	return registers_get(&inputs->registers, REGISTER_SP);
}

bool trail_join(struct trail *trail, const struct step_inputs *inputs, uint32_t depth,
                struct physical_stack *stack)
{
	const struct trail_step *steps = trail->whole.steps.items;
	while (trail->usable && sp_of(&steps[trail->usable - 1].inputs) < sp_of(inputs))
		trail->usable--;
	if (!trail->usable || !are_same_inputs(&steps[trail->usable - 1].inputs, inputs))
		return false;
	vector_reserve(&stack->frames, stack->frames.count + trail->usable);
	for (size_t i = trail->usable; i--;) {
		struct physical_frame *frame = &stack->frames.items[stack->frames.count++];
		*frame = steps[i].frame;
		frame->depth = depth++;
	}
	stack->last_sp = sp_of(&steps->inputs);
	return true;
}

void trail_end(struct trail *trail, const struct process *process, bool has_joined)
{
	struct trail_part *whole = &trail->whole;
	const struct trail_part *fresh = &trail->fresh;
	whole->steps.count = has_joined ? trail->usable : 0;
	whole->reads.count = trail_first_read(whole, whole->steps.count);
	vector_reserve(&whole->steps, whole->steps.count + fresh->steps.count);
	vector_reserve(&whole->reads, whole->reads.count + fresh->reads.count);
	for (size_t i = fresh->steps.count; i--;) {
		for (size_t read = trail_first_read(fresh, i); read < fresh->steps.items[i].reads_end; read++)
			whole->reads.items[whole->reads.count++] = fresh->reads.items[read];
		whole->steps.items[whole->steps.count] = fresh->steps.items[i];
		whole->steps.items[whole->steps.count++].reads_end = whole->reads.count;
	}
	trail->generation = process->generation;
	trail->time = process->time;
}

void trail_free(struct trail *trail)
{
	vector_free(&trail->whole.steps);
	vector_free(&trail->whole.reads);
	vector_free(&trail->fresh.steps);
	vector_free(&trail->fresh.reads);
}
