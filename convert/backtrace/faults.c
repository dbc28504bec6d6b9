#include "convert/backtrace/faults.h"

/* The part of a siginfo_t that has the signal and its address. */
enum { SIGNAL_INFO_SIZE = 24 };
/* With the largest state of vector registers. */
enum { LARGEST_SIGNAL_FRAME = 16 << 10 };

static struct signal_report read_signal(struct signal_frame_layout layout, const struct memory *stack,
                                        uint64_t frame)
{
	uint8_t info[SIGNAL_INFO_SIZE];
	return memory_read(stack, frame + layout.info_offset, info, sizeof(info))
	               ? signal_report_parse(cursor_over(info, sizeof(info), false))
	               : (struct signal_report){0};
}

/* Most VMs print a report and abort while they are still inside the handler. */
static void find_running_handler(struct signal_frame_layout layout, const struct memory *stack,
                                 struct backtrace *backtrace)
{
	for (size_t i = 1; i < backtrace->states.count; i++) {
		if (backtrace->physical.frames.items[i].is_caller)
			continue;
		struct signal_report handled = read_signal(
			layout, stack, registers_get(&backtrace->states.items[i - 1], REGISTER_SP));
		backtrace->handled_fault = handled.has_address ? handled : backtrace->handled_fault;
	}
}

/* Other handlers raise the signal again and return. Their frame is still there, below the stack pointer. */
static void find_ended_handler(struct signal_frame_layout layout, const struct memory *stack,
                               struct backtrace *backtrace)
{
	uint64_t sp = registers_get(backtrace->states.items, REGISTER_SP),
		 pc = registers_get(backtrace->states.items, REGISTER_PC);
	for (uint64_t at = sp - sp % WORD_SIZE - layout.info_offset; sp - at < LARGEST_SIGNAL_FRAME;
	     at -= WORD_SIZE) {
		if (memory_word(stack, at + layout.pc_offset) != pc ||
		    memory_word(stack, at + layout.sp_offset) != sp)
			continue;
		struct signal_report handled = read_signal(layout, stack, at);
		if (handled.has_address && handled.number == backtrace->signal.number)
			backtrace->signal = handled;
	}
}

void find_fault(struct signal_frame_layout layout, const struct memory *stack, struct backtrace *backtrace)
{
	find_running_handler(layout, stack, backtrace);
	if (backtrace->states.count && !backtrace->signal.has_address)
		find_ended_handler(layout, stack, backtrace);
}
