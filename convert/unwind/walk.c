#include "convert/unwind/stepper.h"
#include "convert/unwind/trail.h"

/* Each frame lies above the one before, except across a signal. The second limit ends a cycle of those. */
enum { FRAME_LIMIT = 1 << 19, INTERRUPTION_LIMIT = 256 };
/* How many frames a proposed caller is followed for. */
enum { TRIAL_STEPS = 4 };

const char *const walk_end_names[END_COUNT] = {
	[END_ROOT] = "root",
	[END_TRUNCATED] = "truncated",
	[END_NO_UNWIND_INFO] = "no-unwind-info",
	[END_UNREADABLE] = "unreadable",
	[END_CALLCHAIN] = "callchain",
};

typedef enum step_result stepper_function(struct step *step);

/* Notes whether a step wanted memory that the copy lacks, which tells a cut stack from a broken one. */
struct watched_stack {
	const struct walk_target *target;
	bool wanted_more;
};

static bool read_watched(void *context, uint64_t address, void *target, size_t size)
{
	struct watched_stack *watched = context;
	struct trail *trail = watched->target->trail;
	bool has_read = memory_read(watched->target->stack, address, target, size);
	if (trail) {
		struct trail_read read = {0};
		if (has_read && size == sizeof(read.value)) {
			read.address = address;
			memcpy(&read.value, target, sizeof(read.value));
		}
		vector_push(&trail->fresh.reads, read);
	}
	if (has_read)
		return true;
	watched->wanted_more |= is_past_cut(watched->target->copy_end, address);
	return false;
}

/* The runtime that generated the code at a place, or RUNTIME_NATIVE if that is not known. */
static enum runtime_id code_owner(const struct process *process, const struct place *place)
{
	if (!place->code || place->code->source->ops->has_only_names)
		for (enum runtime_id id = 0; process->runtimes >> id; id++)
			if (process_has_runtime(process, id) && runtime_table[id]->steps_unreported_code)
				return id;
	return place->code ? place->code->source->runtime : process_runtime(process);
}

static stepper_function *choose_stepper(const struct process *process, const struct place *place)
{
	if (!place->code && (place->module || !place->mapped))
		return step_native;
	return runtime_table[code_owner(process, place)]->step ?: step_native;
}

/* An interrupted frame may hold its return address in a register, and so take no room on the stack. */
static bool moves_outward(const struct step *step)
{
	uint64_t from = registers_get(step->registers, REGISTER_SP),
		 to = registers_get(&step->caller, REGISTER_SP);
	return step->caller_was_interrupted || to > from || (to == from && !step->frame->is_caller);
}

static struct physical_frame caller_frame(const struct step *step, uint32_t depth)
{
	uint64_t pc = registers_get(&step->caller, REGISTER_PC);
	bool is_caller = !step->caller_was_interrupted;
	struct physical_frame frame = {pc,
	                               process_locate(step->process, pc - is_caller),
	                               is_caller,
	                               .depth = depth,
	                               .gap = step->caller_gap,
	                               .sp = registers_get(&step->caller, REGISTER_SP)};
	frame.place.approximate |= step->caller_is_approximate;
	return frame;
}

/* Moves on to the caller that the last step found, whose frame is given, and looks for the next. */
static enum step_result take_step(struct step *step, struct physical_frame *frame,
                                  struct registers *registers)
{
	*registers = step->caller;
	step->registers = registers;
	step->frame = frame;
	step->caller_was_interrupted = step->caller_is_approximate = false;
	step->caller_gap = NULL;
	enum step_result result = choose_stepper(step->process, &frame->place)(step);
	if (result != STEP_DONE)
		return result;
	if (!registers_get(&step->caller, REGISTER_PC))
		return STEP_ROOT;
	return moves_outward(step) ? STEP_DONE : STEP_NO_INFO;
}

bool walk_has_rules(const struct step *step, const struct place *place)
{
	return choose_stepper(step->process, place) != step_native ||
	       cfi_find(&step->cache->cfi, step->architecture, place);
}

uint64_t walk_try_caller(const struct step *step, const struct registers *caller)
{
	struct watched_stack watched = {step->target};
	struct memory memory = {read_watched, &watched};
	struct physical_frame frames[TRIAL_STEPS + 1];
	struct registers registers;
	struct step trial = {step->cache,  step->target,       step->process,    &memory,
	                     step->cut_at, step->architecture, .caller = *caller};
	for (size_t depth = 0;; depth++) {
		frames[depth] = caller_frame(&trial, depth);
		if (!frames[depth].place.mapped)
			return 0;
		uint64_t sp = registers_get(&trial.caller, REGISTER_SP);
		if (depth == TRIAL_STEPS || !walk_has_rules(step, &frames[depth].place))
			return sp;
		trial.callee = depth ? &frames[depth - 1] : step->frame;
		enum step_result result = take_step(&trial, &frames[depth], &registers);
		/* Any stale zero reads as the end of a stack, so only a rule's word for it counts. */
		if (result == STEP_ROOT)
			return registers_get(&trial.caller, REGISTER_PC) ? sp : 0;
		if (result != STEP_DONE)
			return step->cut_at && watched.wanted_more ? sp : 0;
	}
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

static struct step_inputs next_inputs(const struct step *step, const struct physical_frame *callee)
{
	return (struct step_inputs){step->caller,
	                            callee ? callee->pc - callee->is_caller : 0,
	                            step->foreign_frame_pointer,
	                            step->caller_gap,
	                            step->caller_was_interrupted,
	                            step->caller_is_approximate};
}

/* Returns true if the trail has supplied all further frames. Else it gets a step, for end_trail_step to
 * complete. */
static bool begin_trail_step(struct trail *trail, const struct step *step, size_t depth,
                             struct physical_stack *stack)
{
	struct step_inputs inputs = next_inputs(step, depth ? vector_last(&stack->frames) : NULL);
	bool is_repeatable = !step->next_caller.known;
	if (is_repeatable && trail_join(trail, &inputs, depth, stack))
		return true;
	vector_reserve(&trail->fresh.steps, depth + 1);
	struct trail_step *made = &trail->fresh.steps.items[trail->fresh.steps.count++];
	made->inputs = inputs;
	made->is_repeatable = is_repeatable;
	return false;
}

static void end_trail_step(struct trail *trail, const struct physical_frame *frame, bool is_repeatable)
{
	struct trail_step *made = vector_last(&trail->fresh.steps);
	made->frame = *frame;
	made->reads_end = trail->fresh.reads.count;
	made->is_repeatable &= is_repeatable;
}

void walk_stack(struct walk_cache *cache, const struct walk_target *target, const struct registers *start,
                struct physical_stack *stack)
{
	struct watched_stack watched = {target};
	struct memory memory = {read_watched, &watched};
	struct registers registers;
	struct step step = {.cache = cache,
	                    .target = target,
	                    .process = target->process,
	                    .architecture = target->architecture,
	                    .stack = &memory,
	                    .cut_at = target->copy_is_full ? target->copy_end : 0,
	                    .caller = *start,
	                    .caller_was_interrupted = !target->starts_at_caller};
	struct trail *trail = target->trail;
	if (trail)
		trail_begin(trail, target->process, target->stack);
	for (size_t depth = 0, interruptions = 0; depth < FRAME_LIMIT && interruptions < INTERRUPTION_LIMIT;
	     depth++) {
		if (trail && begin_trail_step(trail, &step, depth, stack)) {
			stack->end = END_ROOT;
			trail_end(trail, target->process, true);
			return;
		}
		uint64_t doubts = target->process->unknown_lookups;
		vector_push(&stack->frames, caller_frame(&step, depth));
		stack->last_sp = registers_get(&step.caller, REGISTER_SP);
		interruptions += step.caller_was_interrupted;
		if (target->states)
			vector_push(target->states, step.caller);
		struct physical_frame *frame = vector_last(&stack->frames);
		step.callee = depth ? frame - 1 : NULL;
		watched.wanted_more = false;

		enum step_result result = take_step(&step, frame, &registers);
		if (trail)
			end_trail_step(trail, frame, doubts == target->process->unknown_lookups);
		if (trail && result == STEP_ROOT)
			trail_end(trail, target->process, false);
		if (result != STEP_DONE) {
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
	int_map_free(&cache->frame_sizes);
}

void physical_stack_copy(struct physical_stack *to, const struct physical_stack *from)
{
	vector_reserve(&to->frames, from->frames.count + 1);
	if (from->frames.count)
		memcpy(to->frames.items, from->frames.items,
		       from->frames.count * sizeof(*from->frames.items));
	to->frames.count = from->frames.count;
	to->end = from->end;
}
