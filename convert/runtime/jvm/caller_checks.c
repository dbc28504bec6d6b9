/* Judges the callers that HotSpot's stepper proposes. The stack is full of stale return addresses, so one
 * that is merely in code proves little: its own frame must lead on to another. */
#include "common/base/text.h"
#include "convert/runtime/jvm/stepper.h"

/* More than the arguments and locals of any method that the stack may be extended by. */
enum { MOST_EXTENSION = 1 << 19 };

bool hotspot_is_interpreter(const struct code *code)
{
	return code && (code->facts ? code->facts->role == JOURNAL_CODE_INTERPRETER
	                            : text_equal(code->name, "Interpreter"));
}

bool hotspot_is_return_barrier(struct process *process, uint64_t address)
{
	struct place place = process_locate(process, address);
	return place.code && !place.offset &&
	       (text_ends_with(place.code->name, "thaw return barrier") ||
	        text_ends_with(place.code->name, "cont_returnBarrier"));
}

const struct method *hotspot_method_in_frame(const struct step *step, const struct code *interpreter,
                                             uint64_t fp)
{
	const struct code_source *source = interpreter->source;
	uint64_t slot = vm_fact(source->description, JOURNAL_FACT_METHOD_SLOT);
	struct method_query query = {memory_word(step->stack, fp - slot),
	                             .time = process_source_time(step->process, source)};
	return slot ? code_source_running_method(source, query) : NULL;
}

const struct range *hotspot_method_entry_at(const struct code *interpreter, uint64_t address)
{
	const struct range *codelet = range_map_find(&interpreter->source->description->regions, address);
	return codelet && text_after(codelet->owner, "method entry point") ? codelet : NULL;
}

/* A stub also jumps to the entries of methods. Those must not pass, and the byte before one is in no known
 * code. */
bool hotspot_can_return_to(const struct step *step, uint64_t address)
{
	struct process *process = step->process;
	struct place place = process_locate(process, address - 1);
	const struct code_facts *facts = place.code ? place.code->facts : NULL;
	if (facts && code_facts_end_at(facts, place.offset + 1))
		return true;
	/* The interpreter pushes its return addresses, and deoptimization patches in a handler's. */
	if ((hotspot_is_interpreter(place.code) && !hotspot_method_entry_at(place.code, address)) ||
	    (facts && facts->stubs_offset > 0 && place.offset + 1 >= (uint64_t)facts->stubs_offset))
		return true;
	bool is_known = place.code || place.module || process_runtime(process) == RUNTIME_NATIVE;
	return (is_known && could_be_return_address(step, address)) ||
	       hotspot_is_return_barrier(process, address);
}

static bool leads_on(const struct step *step, const struct registers *caller)
{
	uint64_t sp = registers_get(caller, REGISTER_SP), fp = registers_get(caller, REGISTER_FP), next;
	struct place place = process_locate(step->process, registers_get(caller, REGISTER_PC) - 1);
	const struct code_facts *facts = place.code ? place.code->facts : NULL;
	uint64_t slot;
	if (hotspot_is_interpreter(place.code))
		slot = fp + WORD_SIZE;
	else if (facts && facts->frame_size > 0 && code_facts_end_at(facts, place.offset + 1))
		slot = sp + facts->frame_size - WORD_SIZE;
	else
		return true;
	if (slot < sp)
		return false;
	return memory_read_word(step->stack, slot, &next) ? hotspot_can_return_to(step, next)
	                                                  : is_past_cut(step->cut_at, slot);
}

bool hotspot_propose(struct step *step, const struct registers *caller)
{
	if (registers_get(caller, REGISTER_SP) < registers_get(step->registers, REGISTER_SP) ||
	    !hotspot_can_return_to(step, registers_get(caller, REGISTER_PC)) || !leads_on(step, caller))
		return false;
	step->caller = *caller;
	return true;
}

static bool propose_with_sender_sp(struct step *step, struct registers caller)
{
	const struct hotspot_architecture *hotspot = hotspot_on(step->architecture);
	uint64_t sp = registers_get(&caller, REGISTER_SP);
	for (size_t i = 0; i < ARRAY_SIZE(hotspot->sender_sp_registers); i++) {
		uint64_t sender_sp = registers_get(&caller, hotspot->sender_sp_registers[i]);
		registers_set(&caller, REGISTER_SP, sender_sp);
		if (sender_sp - sp + MOST_EXTENSION <= 2ULL * MOST_EXTENSION &&
		    hotspot_propose(step, &caller))
			return true;
	}
	return false;
}

bool hotspot_propose_way_out(struct step *step, const struct way_out *way, bool extended)
{
	struct registers caller = *way->registers;
	if (way->kind == WAY_CALL)
		return false;
	registers_set(&caller, REGISTER_PC, way->target);
	/* Code that has popped its return address jumps to it. */
	if ((way->kind == WAY_RETURN || way->kind == WAY_INDIRECT_JUMP) && hotspot_propose(step, &caller))
		return true;
	if (way->kind == WAY_RETURN ||
	    !caller_of_frameless_code(step->architecture, way->registers, way->stack, &caller))
		return false;
	if (extended && way->kind != WAY_DIRECT_JUMP && propose_with_sender_sp(step, caller))
		return true;
	/* On its way into compiled code, an interpreted caller's arguments are copied below its own stack. */
	registers_set(&caller, REGISTER_SP,
	              MAX(registers_get(&caller, REGISTER_SP), registers_get(step->registers, REGISTER_SP)));
	return hotspot_propose(step, &caller);
}

bool hotspot_propose_thrower(struct step *step, const struct way_out *way)
{
	struct registers caller = *way->registers;
	registers_set(&caller, REGISTER_PC,
	              registers_get(&caller, hotspot_on(step->architecture)->throwing_pc_register));
	return way->kind == WAY_INDIRECT_JUMP && !way->target && hotspot_propose(step, &caller);
}
