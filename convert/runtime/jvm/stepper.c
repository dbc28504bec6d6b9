/* Steps HotSpot's compiled methods and stubs. They keep no frame pointer, but each frame has a fixed size. */
#include "convert/runtime/jvm/stepper.h"

#include "common/base/text.h"
#include "convert/runtime/jvm/hooks.h"

/* How far above a virtual thread's oldest frame its carrier's may start: stack arguments and the entry
 * record. */
enum { CONTINUATION_ENTRY_WORDS = 96 };

const struct gap hotspot_older_frames = {"[virtual thread's older frames]", RUNTIME_JVM};

static const struct code_facts *facts_of(const struct physical_frame *frame)
{
	return frame->place.code && frame->place.code->facts ? frame->place.code->facts : &unknown_code_facts;
}

static uint64_t pc_offset(const struct physical_frame *frame)
{
	return frame->place.offset + frame->is_caller;
}

static bool in_trailing_stubs(const struct physical_frame *frame)
{
	return facts_of(frame)->stubs_offset > 0 &&
	       pc_offset(frame) >= (uint64_t)facts_of(frame)->stubs_offset;
}

/* Deoptimization points a frame's return address at a handler, and keeps the real one in the frame. */
static void recover_original_pc(struct step *step)
{
	struct physical_frame *frame = step->frame;
	const struct code_facts *facts = facts_of(frame);
	if (!frame->is_caller || !in_trailing_stubs(frame) || facts->original_pc_slot < 0)
		return;
	uint64_t pc = memory_word(step->stack,
	                          registers_get(step->registers, REGISTER_SP) + facts->original_pc_slot);
	uint64_t offset = pc - (frame->pc - pc_offset(frame));
	if (!offset || !code_facts_end_at(facts, offset))
		return;
	frame->pc = pc;
	frame->place.offset = offset - 1;
}

static bool propose_sized_frame(struct step *step, const struct registers *registers,
                                const struct memory *stack)
{
	struct registers caller;
	int64_t size = facts_of(step->frame)->frame_size;
	return size > 0 &&
	       caller_of_standard_frame(stack, registers_get(registers, REGISTER_SP) + size, &caller) &&
	       hotspot_propose(step, &caller);
}

static bool propose_frameless(struct step *step)
{
	struct registers caller;
	return !step->frame->is_caller &&
	       caller_of_frameless_code(step->architecture, step->registers, step->stack, &caller) &&
	       hotspot_propose(step, &caller);
}

static bool propose_frame_pointer(struct step *step)
{
	struct registers caller;
	return caller_by_frame_pointer(step, &caller) && hotspot_propose(step, &caller);
}

static bool accept_in_method(void *context, const struct way_out *way)
{
	struct step *step = context;
	const struct physical_frame *frame = step->frame;
	/* At a call that has a PcDesc, the frame has its full size. */
	if (way->kind == WAY_CALL)
		return code_facts_end_at(facts_of(frame), way->target - (frame->pc - pc_offset(frame))) &&
		       propose_sized_frame(step, way->registers, way->stack);
	/* An indirect jump in a method is a switch, and leaves the frame standing. */
	if (way->kind == WAY_INDIRECT_JUMP)
		return propose_sized_frame(step, way->registers, way->stack);
	return hotspot_propose_way_out(step, way, false);
}

static bool accept_in_stub(void *context, const struct way_out *way)
{
	struct step *step = context;
	const char *name = step->frame->place.code->name;
	if (way->kind == WAY_CALL)
		return facts_of(step->frame)->role == JOURNAL_CODE_STUB &&
		       propose_sized_frame(step, way->registers, way->stack);
	if ((strcasestr(name, "exception") || strstr(name, "rethrow")) && hotspot_propose_thrower(step, way))
		return true;
	return hotspot_propose_way_out(step, way,
	                               text_after(name, "I2C/C2I") || text_after(name, "MethodHandle::"));
}

static bool propose_by_running_ahead(struct step *step)
{
	bool is_method = facts_of(step->frame)->role == JOURNAL_CODE_METHOD;
	struct run_ahead run = {frame_machine_code(step->frame), step->stack,
	                        .accept = is_method ? accept_in_method : accept_in_stub, .context = step};
	return run.code.bytes && step->architecture->run_ahead(&run, step->registers);
}

/* Running ahead through a hot loop for each of its samples would be most of the work. */
static bool propose_by_running_ahead_once(struct step *step)
{
	const struct code_facts *facts = facts_of(step->frame);
	uint64_t offset = pc_offset(step->frame), key = (uint64_t)step->frame->place.code->id << 32 | offset;
	if (int_map_get(&step->cache->standing_frames, key))
		return propose_sized_frame(step, step->registers, step->stack);
	if (!propose_by_running_ahead(step))
		return false;
	uint64_t size =
		registers_get(&step->caller, REGISTER_SP) - registers_get(step->registers, REGISTER_SP);
	if (facts->frame_complete >= 0 && offset >= (uint64_t)facts->frame_complete &&
	    size == (uint64_t)facts->frame_size)
		int_map_set(&step->cache->standing_frames, key, true);
	return true;
}

static bool step_method(struct step *step)
{
	/* The stubs after a method's body are called, or jumped to, with no frame of their own. */
	return (in_trailing_stubs(step->frame) && propose_frameless(step)) ||
	       propose_by_running_ahead_once(step) ||
	       propose_sized_frame(step, step->registers, step->stack) || propose_frameless(step);
}

static bool step_stub(struct step *step)
{
	/* A sized stub calls the VM with its frame complete. Running on from there could unwind further
	 * frames, as the deoptimization blob does. */
	bool is_sized_caller = step->frame->is_caller && facts_of(step->frame)->role == JOURNAL_CODE_STUB;
	return (is_sized_caller && propose_sized_frame(step, step->registers, step->stack)) ||
	       propose_by_running_ahead(step) || propose_sized_frame(step, step->registers, step->stack) ||
	       propose_frameless(step) || propose_frame_pointer(step);
}

static const struct method *calling_method(const struct step *step, const struct registers *caller)
{
	struct place place = process_locate(step->process, registers_get(caller, REGISTER_PC) - 1);
	if (hotspot_is_interpreter(place.code))
		return hotspot_method_in_frame(step, place.code, registers_get(caller, REGISTER_FP));
	const struct code_facts *facts = place.code ? place.code->facts : NULL;
	const struct scope_range *call = facts ? code_facts_end_at(facts, place.offset + 1) : NULL;
	return call ? code_method(place.code, facts->scopes.items[call->scope - 1].method_id) : NULL;
}

/* After a virtual thread has yielded, only its newest frames are back on the stack. Beyond them is the
 * carrier thread, in Continuation.run. */
static enum step_result step_over_gap(struct step *step)
{
	uint64_t sp = registers_get(step->registers, REGISTER_SP);
	struct registers caller;
	step->frame->gap = &hotspot_older_frames;
	for (uint64_t words = 2; words < CONTINUATION_ENTRY_WORDS &&
	                         caller_of_standard_frame(step->stack, sp + words * WORD_SIZE, &caller);
	     words++) {
		const struct method *method = calling_method(step, &caller);
		if (method && text_equal(method->name, "jdk.internal.vm.Continuation.run") &&
		    hotspot_propose(step, &caller))
			return STEP_DONE;
	}
	return STEP_NO_INFO;
}

static bool is_call_stub_return(const struct physical_frame *frame)
{
	return frame->is_caller && frame->place.code &&
	       frame->pc == vm_fact(frame->place.code->source->description, JOURNAL_FACT_CALL_STUB_RETURN);
}

enum step_result step_hotspot(struct step *step)
{
	const struct physical_frame *frame = step->frame;
	const struct code_facts *facts = facts_of(frame);
	if (hotspot_is_interpreter(frame->place.code))
		return hotspot_step_interpreter(step);
	recover_original_pc(step);
	if (frame->is_caller && facts->frame_size > 0 && code_facts_end_at(facts, pc_offset(frame))) {
		if (!caller_of_standard_frame(step->stack,
		                              registers_get(step->registers, REGISTER_SP) + facts->frame_size,
		                              &step->caller))
			return STEP_UNREADABLE;
		if (hotspot_can_return_to(step, registers_get(&step->caller, REGISTER_PC)))
			return STEP_DONE;
	}
	if (facts->role == JOURNAL_CODE_METHOD)
		return step_method(step) ? STEP_DONE : STEP_NO_INFO;
	/* Where C++ called Java: a frame-pointer frame, and native frames beyond it. */
	if (is_call_stub_return(frame))
		return caller_by_frame_pointer(step, &step->caller) ? STEP_DONE : STEP_UNREADABLE;
	if (frame->is_caller && hotspot_is_return_barrier(step->process, frame->pc))
		return step_over_gap(step);
	return step_stub(step) ? STEP_DONE : STEP_NO_INFO;
}
