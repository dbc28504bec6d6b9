#include "convert/runtime/v8/spilled_offset.h"

#include <string.h>

#include "common/base/text.h"
#include "convert/runtime/v8/architecture.h"

/* The code is run on a made-up stack, in which each word tells its own address, even after a small addition.
 */
enum { MADE_UP_FP = 1 << 24, ADDRESS_SHIFT = 16, LARGEST_FRAME = 512, MADE_UP_OFFSET = 0x1234567 };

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

/* Where the handler reloads the offset from. That run is short, but does not know the frame's size, so it
 * fails where slots are reached through the stack pointer. The other follows the offset from the handler's
 * start. */
static bool find_slot(const struct step *step, const struct machine_code *code, struct search *search)
{
	const struct memory stack = {read_made_up_stack};
	struct run_ahead onwards = {*code, &stack, .accept = accept_dispatch, .context = search},
			 from_start = {*code, &stack, step->frame->pc, accept_return_address, search};
	struct registers at_return = caller_registers(step->frame->pc, MADE_UP_FP / 2, MADE_UP_FP),
			 at_start = caller_registers(code->start, MADE_UP_FP / 2, MADE_UP_FP);
	registers_set(&at_start, search->offset_register, MADE_UP_OFFSET);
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

void v8_pass_on_spilled_offset(struct step *step)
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
