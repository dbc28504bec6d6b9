#include "convert/runtime/v8/handler_offset.h"

#include <string.h>

#include "common/base/text.h"
#include "convert/runtime/v8/architecture.h"
#include "convert/symbol/presentation.h"

/* The code is run on a made-up stack, in which each word tells its own address, even after a small addition.
 */
enum { MADE_UP_FP = 1 << 24, ADDRESS_SHIFT = 16, LARGEST_FRAME = 512, MADE_UP_OFFSET = 0x1234567 };

/* These save the offset as they begin, and may then use its register for any small number. V8 lists them in
 * MakesCallAlongCriticalPath. */
static const char *const saving_at_once[] = {"*:Call*",
                                             "*:Construct*",
                                             "*:InvokeIntrinsic*",
                                             "*:CreateWithContext*",
                                             "*:CreateBlockContext*",
                                             "*:CreateCatchContext*",
                                             "*:CreateRegExpLiteral*",
                                             "*:GetIterator*",
                                             "*:Return*",
                                             NULL};

struct search {
	unsigned offset_register;
	uint64_t slot; /* how far below the frame pointer */
};

static bool read_made_up_stack(void *context, uint64_t address, void *target, size_t size)
{
	uint64_t word = address << ADDRESS_SHIFT;
	memcpy(target, &word, MIN(size, sizeof(word)));
	return size <= sizeof(word);
}

/* The handler ends by advancing the offset and jumping to the next handler. */
static bool accept_dispatch(void *context, const struct way_out *way)
{
	struct search *search = context;
	search->slot = MADE_UP_FP - (registers_get(way->registers, search->offset_register) >> ADDRESS_SHIFT);
	return way->kind == WAY_INDIRECT_JUMP && search->slot && search->slot <= LARGEST_FRAME;
}

static bool accept_return_address(void *context, const struct way_out *way)
{
	struct search *search = context;
	uint64_t fp = registers_get(way->registers, REGISTER_FP),
		 size = MIN(fp - registers_get(way->registers, REGISTER_SP), (uint64_t)LARGEST_FRAME);
	for (search->slot = WORD_SIZE; way->kind == WAY_GOAL && search->slot <= size;
	     search->slot += WORD_SIZE)
		if (memory_word(way->stack, fp - search->slot) == MADE_UP_OFFSET)
			return true;
	return false;
}

static struct registers registers_at_start(const struct machine_code *code, unsigned offset_register)
{
	struct registers registers = caller_registers(code->start, MADE_UP_FP / 2, MADE_UP_FP);
	registers_set(&registers, offset_register, MADE_UP_OFFSET);
	return registers;
}

/* Where the handler reloads the offset from. That run is short, but does not know the frame's size, so it
 * fails where slots are reached through the stack pointer. The other follows the offset from the handler's
 * start. */
static bool find_slot(const struct step *step, const struct machine_code *code, struct search *search)
{
	const struct memory stack = {read_made_up_stack};
	struct run_ahead onwards = {*code, &stack, .accept = accept_dispatch, .context = search},
			 from_start = {*code, &stack, step->frame->pc, accept_return_address, search};
	struct registers at_return = caller_registers(step->frame->pc, MADE_UP_FP / 2, MADE_UP_FP),
			 at_start = registers_at_start(code, search->offset_register);
	return step->architecture->run_ahead(&onwards, &at_return) ||
	       step->architecture->run_ahead(&from_start, &at_start);
}

static bool allocates_or_calls_c(const struct step *step, const struct machine_code *code)
{
	if (step->callee && step->callee->place.module && !step->callee->place.code)
		return true;
	struct instruction call =
		step->architecture->decode(code, step->frame->pc - step->architecture->direct_call_length);
	const struct code *called = call.flow == FLOW_CALL && call.target
	                                    ? process_locate(step->process, call.target).code
	                                    : NULL;
	return called && text_after(called->name, "Builtin:Allocate");
}

static void pass_on_spilled_offset(struct step *step)
{
	struct machine_code code = frame_machine_code(step->frame);
	if (!code.bytes || step->frame->pc - code.start < step->architecture->direct_call_length ||
	    !allocates_or_calls_c(step, &code))
		return;
	struct search search = {v8_on(step->architecture)->bytecode_offset_register};
	uint64_t fp = registers_get(step->registers, REGISTER_FP), offset;
	if (find_slot(step, &code, &search) && memory_read_word(step->stack, fp - search.slot, &offset))
		registers_set(&step->caller, search.offset_register, offset);
	else
		step->caller_is_approximate = true;
}

static bool accept_intact_offset(void *context, const struct way_out *way)
{
	const struct search *search = context;
	return way->kind == WAY_GOAL &&
	       registers_get(way->registers, search->offset_register) == MADE_UP_OFFSET;
}

static bool has_given_register_up(const struct step *step, unsigned offset_register)
{
	struct machine_code code = frame_machine_code(step->frame);
	if (!code.bytes || !text_list_matches(saving_at_once, step->frame->place.code->name))
		return false;
	const struct memory stack = {read_made_up_stack};
	struct search search = {offset_register};
	struct run_ahead from_start = {code, &stack, step->frame->pc, accept_intact_offset, &search};
	struct registers at_start = registers_at_start(&code, offset_register);
	return !step->architecture->run_ahead(&from_start, &at_start);
}

void v8_pass_on_bytecode_offset(struct step *step)
{
	const struct v8_architecture *v8 = v8_on(step->architecture);
	unsigned array = v8->bytecode_array_register, offset = v8->bytecode_offset_register;
	if (step->frame->is_caller) {
		pass_on_spilled_offset(step);
	} else if (!has_given_register_up(step, offset)) {
		registers_set(&step->caller, array, registers_get(step->registers, array));
		registers_set(&step->caller, offset, registers_get(step->registers, offset));
	}
}
