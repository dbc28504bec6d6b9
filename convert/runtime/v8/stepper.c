/* Steps V8's frames. All of them hang from the frame pointer, so the work is in telling when the top one is
 * not there: in a prologue or an epilogue, and in the many builtins and bytecode handlers that never build
 * one. */
#include "common/base/text.h"
#include "common/vm/v8/v8_objects.h"
#include "convert/runtime/v8/architecture.h"
#include "convert/runtime/v8/handler_offset.h"
#include "convert/runtime/v8/hooks.h"

enum { SMALL_INTEGER_SHIFT = 32, LONGEST_PROLOGUE = 48, MOST_SAVED_BY_DEOPTIMIZER = 1024 };

static enum journal_code_role role_of(const struct code *code)
{
	return code && code->facts ? code->facts->role : JOURNAL_CODE_STUB;
}

/* Only the pc and the frame pointer matter to the next step. Arguments make the true stack pointer hard to
 * tell. */
static bool set_caller(struct step *step, uint64_t pc, uint64_t fp)
{
	uint64_t sp = registers_get(step->registers, REGISTER_SP);
	if (!could_be_return_address(step, pc))
		return false;
	step->caller = caller_registers(pc, sp + (step->frame->is_caller ? WORD_SIZE : 0), fp);
	return true;
}

static bool caller_through(struct step *step, uint64_t fp, const struct memory *stack)
{
	struct registers caller;
	if (!caller_of_standard_frame(stack, fp + 2 * WORD_SIZE, &caller) ||
	    !set_caller(step, registers_get(&caller, REGISTER_PC), registers_get(&caller, REGISTER_FP)))
		return false;
	/* This is the true one where the caller is C++. */
	registers_set(&step->caller, REGISTER_SP,
	              MAX(fp + 2 * WORD_SIZE, registers_get(&step->caller, REGISTER_SP)));
	return true;
}

static bool caller_on_top(struct step *step, const struct registers *registers, const struct memory *stack)
{
	struct registers caller;
	if (!caller_of_frameless_code(step->architecture, registers, stack, &caller) ||
	    !set_caller(step, registers_get(&caller, REGISTER_PC), registers_get(registers, REGISTER_FP)))
		return false;
	if (process_locate(step->process, registers_get(&step->caller, REGISTER_PC) - 1).module)
		registers_set(&step->caller, REGISTER_SP, registers_get(&caller, REGISTER_SP));
	return true;
}

static bool accept_return(struct step *step, const struct way_out *way)
{
	uint64_t fp = registers_get(way->registers, REGISTER_FP);
	/* Sparkplug's prologue is a builtin that builds its caller's frame. That frame is not on the real
	 * stack yet, so the step out of it is taken here too. */
	bool built_a_frame = fp != registers_get(step->registers, REGISTER_FP) &&
	                     fp <= registers_get(step->registers, REGISTER_SP) + WORD_SIZE;
	if (fp && built_a_frame &&
	    role_of(process_locate(step->process, way->target - 1).code) == JOURNAL_CODE_METHOD) {
		if (!caller_through(step, fp, way->stack))
			return false;
		step->next_caller = step->caller;
		return set_caller(step, way->target, registers_get(step->registers, REGISTER_FP));
	}
	if (!set_caller(step, way->target, fp))
		return false;
	if (process_locate(step->process, way->target - 1).module)
		registers_set(&step->caller, REGISTER_SP, registers_get(way->registers, REGISTER_SP));
	return true;
}

static bool accept_sure_way(void *context, const struct way_out *way)
{
	struct step *step = context;
	if (way->kind == WAY_RETURN)
		return accept_return(step, way);
	/* A function jumps to builtins with its frame standing. For a builtin, a jump is a tail call. */
	bool is_function = role_of(step->frame->place.code) == JOURNAL_CODE_METHOD;
	if (way->kind == WAY_CALL || (is_function && way->kind == WAY_DIRECT_JUMP))
		return (is_function || registers_get(way->registers, REGISTER_FP) !=
		                               registers_get(step->registers, REGISTER_FP)) &&
		       caller_through(step, registers_get(way->registers, REGISTER_FP), way->stack);
	return way->kind == WAY_DIRECT_JUMP && caller_on_top(step, way->registers, way->stack);
}

/* In a builtin, an indirect jump is a tail call or the dispatch to the next bytecode; rarely it is a
 * switch. */
static bool accept_indirect_jump(void *context, const struct way_out *way)
{
	return way->kind == WAY_INDIRECT_JUMP && caller_on_top(context, way->registers, way->stack);
}

/* A function's prologue ends with its frame setup, or with a call to a builtin that builds the frame. */
static bool step_in_prologue(struct step *step, const struct machine_code *code)
{
	uint64_t at = code->start;
	struct registers registers = *step->registers;
	for (int i = 0; i < LONGEST_PROLOGUE && at < step->frame->pc; i++) {
		struct instruction instruction = step->architecture->decode(code, at);
		if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_STOP)
			return false;
		if (step->architecture->find_frame_setup(code, at, at + 1))
			return undo_frame_pointer_save(step->architecture, at, step->frame->pc, &registers) &&
			       caller_on_top(step, &registers, step->stack);
		at += instruction.length;
	}
	return at == step->frame->pc && caller_on_top(step, &registers, step->stack);
}

static bool step_by_running_ahead(struct step *step)
{
	struct run_ahead run = {frame_machine_code(step->frame), step->stack, .accept = accept_sure_way,
	                        .context = step};
	bool is_function = role_of(step->frame->place.code) == JOURNAL_CODE_METHOD;
	if (!run.code.bytes)
		return caller_on_top(step, step->registers, step->stack);
	if ((is_function && step_in_prologue(step, &run.code)) ||
	    step->architecture->run_ahead(&run, step->registers))
		return true;
	run.accept = accept_indirect_jump;
	return !is_function && step->architecture->run_ahead(&run, step->registers);
}

static bool frame_is_standing(const struct step *step)
{
	return registers_get(&step->caller, REGISTER_FP) != registers_get(step->registers, REGISTER_FP);
}

static bool step_top_frame(struct step *step)
{
	const struct place *place = &step->frame->place;
	uint64_t key = place->code ? (uint64_t)place->code->id << 32 | place->offset : UINT64_MAX;
	struct registers by_frame_pointer;
	if (int_map_get(&step->cache->standing_frames, key) || !step_by_running_ahead(step))
		return false;
	if (!place->code || !frame_is_standing(step) || !caller_by_frame_pointer(step, &by_frame_pointer) ||
	    registers_get(&by_frame_pointer, REGISTER_PC) != registers_get(&step->caller, REGISTER_PC))
		return true;
	int_map_set(&step->cache->standing_frames, key, true);
	/* Interpreted frames share a pc, so a debugger tells them apart by their stack pointers. */
	if (registers_get(&step->caller, REGISTER_SP) < registers_get(&by_frame_pointer, REGISTER_SP))
		registers_set(&step->caller, REGISTER_SP, registers_get(&by_frame_pointer, REGISTER_SP));
	return true;
}

/* The frame's slot for the offset is written only before some calls. A handler at the top has it in a
 * register, beside the array. One that has spilled it passes it on alone. */
static void name_interpreted_frame(struct step *step, const struct code_source *source)
{
	uint64_t sp = registers_get(step->registers, REGISTER_SP),
		 fp = registers_get(step->registers, REGISTER_FP);
	uint64_t array_slot = vm_fact(source->description, JOURNAL_FACT_METHOD_SLOT),
		 offset_slot = vm_fact(source->description, JOURNAL_FACT_BYTECODE_SLOT);
	uint64_t bias = vm_fact(source->description, JOURNAL_FACT_BYTECODE_BIAS);
	if (!array_slot || fp - array_slot < sp)
		return;
	uint64_t array = memory_word(step->stack, fp - array_slot);
	struct method_query query = {array, .closure = memory_word(step->stack, fp - V8_CLOSURE_SLOT),
	                             .time = process_source_time(step->process, source)};
	const struct method *method = code_source_running_method(source, query);
	const struct v8_architecture *v8 = v8_on(step->architecture);
	uint64_t live = registers_get(step->registers, v8->bytecode_offset_register) - bias;
	int64_t saved =
		fp - offset_slot < sp
			? -1
			: (int64_t)((memory_word(step->stack, fp - offset_slot) >> SMALL_INTEGER_SHIFT) -
	                            bias);
	if (!method || saved < -1 || saved >= (int64_t)method->bytecode_size)
		return;
	step->frame->method = method;
	bool is_live = registers_have(step->registers, v8->bytecode_array_register)
	                       ? registers_get(step->registers, v8->bytecode_array_register) == array
	                       : registers_have(step->registers, v8->bytecode_offset_register);
	step->frame->position = is_live && live < method->bytecode_size ? (int64_t)live : saved;
}

/* Until its frame is built, a function has its closure in a register. */
static void introduce_closure(const struct step *step)
{
	struct code *code = step->frame->place.code;
	if (!code->source->ops->introduce)
		return;
	code_introduce(code, memory_word(step->stack,
	                                 registers_get(step->registers, REGISTER_FP) - V8_CLOSURE_SLOT));
	code_introduce(code, registers_get(step->registers, v8_on(step->architecture)->closure_register));
}

/* A bytecode handler may call a helper without building a frame, and then the frame pointer is the
 * interpreter's. */
static bool may_be_frameless(const struct step *step)
{
	const struct code *code = step->frame->place.code;
	return !step->frame->is_caller ||
	       (code && role_of(code) == JOURNAL_CODE_STUB && step->callee && step->callee->place.module);
}

/* The deoptimizer's entry builds no frame, and pushes all registers below its return address. Then it takes
 * the optimised frame off the stack, and until it has pushed the new ones, only the heap says who called. */
static enum step_result step_deoptimizer(struct step *step)
{
	uint64_t sp = registers_get(step->registers, REGISTER_SP),
		 fp = registers_get(step->registers, REGISTER_FP);
	for (uint64_t at = sp; at < MIN(fp, sp + MOST_SAVED_BY_DEOPTIMIZER); at += WORD_SIZE) {
		uint64_t pc = memory_word(step->stack, at);
		if (role_of(process_locate(step->process, pc - 1).code) == JOURNAL_CODE_METHOD &&
		    set_caller(step, pc, fp))
			return STEP_DONE;
	}
	return STEP_NO_INFO;
}

/* C++ calls JavaScript through JSEntry, which may have no name. It also calls regular expressions directly.
 */
static bool is_entry_from_cpp(const struct step *step)
{
	const struct code *code = step->frame->place.code;
	struct place caller = process_locate(step->process, registers_get(&step->caller, REGISTER_PC) - 1);
	return caller.module && !caller.code && code && role_of(code) != JOURNAL_CODE_METHOD &&
	       !text_after(code->name, "RegExp");
}

enum step_result step_v8(struct step *step)
{
	const struct code *code = step->frame->place.code;
	if (step->next_caller.known) {
		step->caller = step->next_caller;
		step->next_caller.known = 0;
		return STEP_DONE;
	}
	if (code && text_after(code->name, "Builtin:DeoptimizationEntry"))
		return step_deoptimizer(step);
	bool standing = !may_be_frameless(step) || !step_top_frame(step);
	if (standing && !caller_by_frame_pointer(step, &step->caller))
		return STEP_UNREADABLE;
	uint64_t saved_above = v8_on(step->architecture)->saved_above_entry_frame;
	if (saved_above && standing && is_entry_from_cpp(step))
		step->caller.values[REGISTER_SP] += saved_above;
	if (role_of(code) == JOURNAL_CODE_INTERPRETER && frame_is_standing(step))
		name_interpreted_frame(step, code->source);
	if (role_of(code) == JOURNAL_CODE_METHOD)
		introduce_closure(step);
	if (code && text_after(code->name, "BytecodeHandler:") &&
	    (!step->frame->is_caller || frame_is_standing(step)))
		v8_pass_on_bytecode_offset(step);
	return process_locate(step->process, registers_get(&step->caller, REGISTER_PC) - 1).mapped
	               ? STEP_DONE
	               : STEP_NO_INFO;
}
