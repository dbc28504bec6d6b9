#include "convert/unwind/stepper.h"

/* Each frame lies above the one before, except across a signal. The second limit ends a cycle of those. */
enum { FRAME_LIMIT = 1 << 19, INTERRUPTION_LIMIT = 256 };

const char *const walk_end_names[END_COUNT] = {
	[END_ROOT] = "root",
	[END_TRUNCATED] = "truncated",
	[END_NO_UNWIND_INFO] = "no-unwind-info",
	[END_UNREADABLE] = "unreadable",
	[END_CALLCHAIN] = "callchain",
};

typedef enum step_result stepper_function(struct step *step);

static stepper_function *const steppers[RUNTIME_COUNT] = {
	[RUNTIME_JVM] = step_hotspot,
	[RUNTIME_V8] = step_v8,
	[RUNTIME_RUBY] = step_cruby,
};

/* Notes whether a step wanted memory that the copy lacks, which tells a cut stack from a broken one. */
struct watched_stack {
	const struct walk_target *target;
	bool wanted_more;
};

static bool read_watched(void *context, uint64_t address, void *target, size_t size)
{
	struct watched_stack *watched = context;
	if (memory_read(watched->target->stack, address, target, size))
		return true;
	watched->wanted_more |= is_past_cut(watched->target->copy_end, address);
	return false;
}

static stepper_function *choose_stepper(const struct process *process, const struct place *place)
{
	enum runtime runtime = RUNTIME_NATIVE;
	if (process->has_ruby && place->mapped && !place->module &&
	    (!place->code || place->code->source->is_map))
		runtime = RUNTIME_RUBY;
	else if (place->code)
		runtime = place->code->source->runtime;
	else if (place->mapped && !place->module)
		runtime = process_runtime(process); /* code that the runtime did not report */
	return steppers[runtime] ?: step_native;
}

/* An interrupted frame may hold its return address in a register, and so take no room on the stack. */
static bool moves_outward(const struct step *step)
{
	uint64_t from = registers_get(step->registers, REGISTER_SP),
		 to = registers_get(&step->caller, REGISTER_SP);
	return step->caller_was_interrupted || to > from || (to == from && !step->frame->is_caller);
}

static enum walk_end describe_stop(enum step_result result, const struct watched_stack *watched)
{
	if (result == STEP_ROOT)
		return END_ROOT;
	/* Past the end of a short copy, only a rule that is certain shows that there is more. */
	if (watched->wanted_more && (watched->target->copy_is_full || result == STEP_UNREADABLE))
		return END_TRUNCATED;
	return result == STEP_UNREADABLE ? END_UNREADABLE : END_NO_UNWIND_INFO;
}

void walk_stack(struct walk_cache *cache, const struct walk_target *target, const struct registers *start,
                struct physical_stack *stack)
{
	struct watched_stack watched = {target};
	struct memory memory = {read_watched, &watched};
	struct registers registers = *start;
	struct step step = {.cache = cache,
	                    .process = target->process,
	                    .stack = &memory,
	                    .cut_at = target->copy_is_full ? target->copy_end : 0,
	                    .registers = &registers,
	                    .caller_was_interrupted = !target->starts_at_caller};
	for (size_t depth = 0, interruptions = 0; depth < FRAME_LIMIT && interruptions < INTERRUPTION_LIMIT;
	     depth++, registers = step.caller) {
		uint64_t pc = registers_get(&registers, REGISTER_PC);
		bool is_caller = !step.caller_was_interrupted;
		vector_push(&stack->frames,
		            (struct physical_frame){pc, process_locate(target->process, pc - is_caller),
		                                    is_caller, .depth = depth});
		stack->last_sp = registers_get(&registers, REGISTER_SP);
		interruptions += !is_caller;
		if (target->states)
			vector_push(target->states, registers);
		step.frame = vector_last(&stack->frames);
		step.callee = depth ? step.frame - 1 : NULL;
		step.caller_was_interrupted = watched.wanted_more = false;

		enum step_result result = choose_stepper(target->process, &step.frame->place)(&step);
		if (result == STEP_DONE && !registers_get(&step.caller, REGISTER_PC))
			result = STEP_ROOT;
		if (result != STEP_DONE || !moves_outward(&step)) {
			stack->end = describe_stop(result, &watched);
			return;
		}
	}
	stack->end = END_TRUNCATED;
}

void walk_cache_free(struct walk_cache *cache)
{
	cfi_cache_free(&cache->cfi);
	int_map_free(&cache->standing_frames);
}
