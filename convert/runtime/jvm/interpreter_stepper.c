/* Steps the frames of HotSpot's template interpreter, and finds the method and bytecode that each is at.
 * A frame hangs from the frame pointer, except while it is being built or has just been removed. */

#include "common/base/text.h"
#include "convert/runtime/jvm/stepper.h"

struct interpreter {
	struct step *step;
	const struct code_source *source;
	struct machine_code code;
	uint64_t sp, fp;
	const struct hotspot_architecture *hotspot;
};

static uint64_t fact(const struct interpreter *interpreter, const char *name)
{
	return vm_fact(interpreter->source->description, name);
}

static const struct method *find_method(const struct interpreter *interpreter, uint64_t handle,
                                        uint64_t bytecode)
{
	uint64_t time = process_source_time(interpreter->step->process, interpreter->source);
	return code_source_running_method(interpreter->source,
	                                  (struct method_query){handle, bytecode, .time = time});
}

/* A slot that the prologue has yet to push is still in its register. */
static uint64_t read_slot(const struct interpreter *interpreter, uint64_t slot, unsigned before_pushed)
{
	if (interpreter->fp - slot < interpreter->sp)
		return registers_get(interpreter->step->registers, before_pushed);
	return memory_word(interpreter->step->stack, interpreter->fp - slot);
}

/* monitorenter moves on to the next bytecode before it asks the VM for the lock, so even jstack shows the
 * first line inside the block. */
static bool is_entering_monitor(const struct interpreter *interpreter)
{
	const struct physical_frame *frame = interpreter->step->frame;
	const struct range *codelet =
		frame->is_caller ? range_map_find(&interpreter->source->description->regions, frame->pc - 1)
				 : NULL;
	return codelet && text_equal(codelet->owner, "monitorenter");
}

static void name_frame(const struct interpreter *interpreter)
{
	struct physical_frame *frame = interpreter->step->frame;
	uint64_t method_slot = fact(interpreter, JOURNAL_FACT_METHOD_SLOT);
	if (!method_slot)
		return;
	uint64_t handle = read_slot(interpreter, method_slot, interpreter->hotspot->method_register);
	uint64_t bytecode =
		read_slot(interpreter, fact(interpreter, JOURNAL_FACT_BYTECODE_SLOT), NO_REGISTER);
	/* The slot is written before each call. In between, only the register is up to date. */
	uint64_t live = registers_get(interpreter->step->registers, interpreter->hotspot->bytecode_register);
	frame->method = live ? find_method(interpreter, handle, live) : NULL;
	if (frame->method)
		bytecode = live;
	else
		frame->method = find_method(interpreter, handle, bytecode);
	frame->position =
		frame->method && bytecode ? (int64_t)(bytecode - frame->method->bytecode_start) : -1;
	if (frame->position > 0 && is_entering_monitor(interpreter))
		frame->position--;
}

static enum step_result step_standing_frame(const struct interpreter *interpreter)
{
	struct step *step = interpreter->step;
	if (interpreter->fp < interpreter->sp)
		return STEP_NO_INFO;
	name_frame(interpreter);
	if (!caller_by_frame_pointer(step, &step->caller))
		return STEP_UNREADABLE;
	/* Not the frame's end: the callee's locals, or an adapter, have extended the caller's frame. But on
	 * AArch64 an interpreted caller reserves its whole expression stack, and its callee may lie inside
	 * that. */
	uint64_t slot =
		fact(interpreter, JOURNAL_FACT_SENDER_SP_SLOT) ?: interpreter->hotspot->usual_sender_sp_slot;
	uint64_t sender_sp = read_slot(interpreter, slot, interpreter->hotspot->sender_sp_registers[0]);
	registers_set(&step->caller, REGISTER_SP, MAX(sender_sp, registers_get(&step->caller, REGISTER_SP)));
	return step->frame->method || hotspot_can_return_to(step, registers_get(&step->caller, REGISTER_PC))
	               ? STEP_DONE
	               : STEP_NO_INFO;
}

static bool accept_entry_exit(void *context, const struct way_out *way)
{
	return hotspot_propose_way_out(context, way, true);
}

/* Before the frame setup, the return address is on the stack or in a register, and running ahead shows which.
 */
static enum step_result step_method_entry(const struct interpreter *interpreter, uint64_t frame_setup)
{
	struct step *step = interpreter->step;
	struct registers registers = *step->registers;
	undo_frame_pointer_save(step->architecture, frame_setup, step->frame->pc, &registers);
	step->frame->method =
		find_method(interpreter, registers_get(&registers, interpreter->hotspot->method_register), 0);
	step->frame->position = -1;
	struct run_ahead run = {interpreter->code, step->stack, frame_setup, accept_entry_exit, step};
	return step->architecture->run_ahead(&run, &registers) ? STEP_DONE : STEP_NO_INFO;
}

/* The frame was removed for a return, for on-stack replacement, or to pass an exception on. */
static bool accept_exit_after_removal(void *context, const struct way_out *way)
{
	struct step *step = context;
	struct registers caller = *way->registers;
	if (way->kind != WAY_RETURN)
		return hotspot_propose_thrower(step, way) ||
		       (way->kind == WAY_INDIRECT_JUMP && hotspot_propose_way_out(step, way, false));
	registers_set(&caller, REGISTER_PC, way->target);
	registers_set(&caller, REGISTER_SP,
	              MAX(registers_get(&caller, REGISTER_SP), registers_get(step->registers, REGISTER_SP)));
	return hotspot_propose(step, &caller);
}

static bool callee_is_java(const struct step *step)
{
	const struct code *code = step->callee ? step->callee->place.code : NULL;
	return step->frame->is_caller && code && code->facts && code->facts->role != JOURNAL_CODE_STUB;
}

enum step_result hotspot_step_interpreter(struct step *step)
{
	const struct physical_frame *frame = step->frame;
	struct interpreter interpreter = {step,
	                                  frame->place.code->source,
	                                  frame_machine_code(frame),
	                                  registers_get(step->registers, REGISTER_SP),
	                                  registers_get(step->registers, REGISTER_FP),
	                                  hotspot_on(step->architecture)};
	if (callee_is_java(step))
		return step_standing_frame(&interpreter);

	const struct range *codelet =
		hotspot_method_entry_at(frame->place.code, frame->pc - frame->is_caller);
	if (codelet) {
		uint64_t frame_setup =
			step->architecture->find_frame_setup(&interpreter.code, codelet->start, codelet->end);
		if (!frame_setup || frame->pc <= frame_setup + step->architecture->frame_pointer_save.length)
			return step_method_entry(&interpreter, frame_setup);
	}
	struct run_ahead run = {interpreter.code, step->stack, .accept = accept_exit_after_removal,
	                        .context = step};
	if (interpreter.hotspot->has_left_frame(&interpreter.code, frame->pc))
		return step->architecture->run_ahead(&run, step->registers) ? STEP_DONE : STEP_NO_INFO;
	return step_standing_frame(&interpreter);
}
