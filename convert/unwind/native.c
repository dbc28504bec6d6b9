/* The stepper for native code, and for any JIT that has none of its own. */
#include "convert/unwind/stepper.h"

/* The dynamic loader's entry point has no call frame information, and is no longer than this. */
enum { ENTRY_CODE_SIZE = 96 };

static bool accept_return(void *context, const struct way_out *way)
{
	struct step *step = context;
	struct registers caller = *way->registers;
	uint64_t sp = registers_get(step->registers, REGISTER_SP);
	/* With a link register, a leaf takes no room on the stack, and a PLT entry is one that jumps on. */
	bool is_leaf = !step->frame->is_caller && registers_get(&caller, REGISTER_SP) == sp &&
	               way->kind != WAY_CALL && registers_take_link(&caller, step->architecture);
	if (way->kind == WAY_RETURN)
		registers_set(&caller, REGISTER_PC, way->target);
	if (!(is_leaf || (way->kind == WAY_RETURN && registers_get(&caller, REGISTER_SP) > sp)) ||
	    !could_be_return_address(step, registers_get(&caller, REGISTER_PC)))
		return false;
	step->caller = caller;
	return true;
}

static bool step_by_running_ahead(struct step *step)
{
	const struct physical_frame *frame = step->frame;
	uint8_t bytes[CODE_WINDOW_SIZE];
	struct run_ahead run = {code_around(&frame->place, frame->pc - frame->is_caller, bytes), step->stack,
	                        .accept = accept_return, .context = step};
	return run.code.bytes && step->architecture->run_ahead(&run, step->registers);
}

static bool step_by_frame_pointer(struct step *step)
{
	return caller_by_frame_pointer(step, &step->caller) &&
	       process_locate(step->process, registers_get(&step->caller, REGISTER_PC) - 1).mapped;
}

static bool is_entry_code(const struct place *place)
{
	const struct elf_file *file = place->module ? module_file(place->module) : NULL;
	GElf_Ehdr header;
	uint64_t address;
	return file && gelf_getehdr(file->elf, &header) && header.e_entry &&
	       elf_file_address(file, place->offset, &address) && address - header.e_entry < ENTRY_CODE_SIZE;
}

/* A caller that set up a frame pointer has it in place at each call, so there is no need to run ahead. */
static bool keeps_frame_pointer(const struct step *step)
{
	const struct physical_frame *frame = step->frame;
	struct machine_code code = frame_machine_code(frame);
	return frame->is_caller &&
	       step->architecture->find_frame_setup(&code, code.start, code.start + WORD_SIZE);
}

static bool step_by_trampoline(struct step *step)
{
	if (!step->frame->place.code)
		return false;
#pragma GCC unroll 8 /* Every frame of a JIT without rules comes this way. */
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (runtime_table[id]->step_trampoline && runtime_table[id]->step_trampoline(step))
			return true;
	return false;
}

static bool is_signal_return(const struct step *step)
{
	const struct physical_frame *frame = step->frame;
	uint8_t bytes[CODE_WINDOW_SIZE];
	struct machine_code code = code_around(&frame->place, frame->pc - frame->is_caller, bytes);
	return step->architecture->is_signal_return(&code, frame->pc);
}

static enum step_result step_out_of_signal_frame(struct step *step)
{
	const struct architecture *architecture = step->architecture;
	struct signal_frame_layout layout = architecture->signal_frame;
	uint64_t sp = registers_get(step->registers, REGISTER_SP);
	step->frame->place.offset += step->frame->is_caller;
	if (memory_word(step->stack, sp + layout.magic_offset) != layout.magic)
		return STEP_UNREADABLE;
	step->caller = (struct registers){0};
	for (unsigned number = 0; number < architecture->register_count; number++) {
		uint64_t index = architecture->registers[number].context_index, value;
		if (!memory_read_word(step->stack, sp + layout.registers_offset + index * WORD_SIZE, &value))
			return STEP_UNREADABLE;
		registers_set(&step->caller, number, value);
	}
	step->caller_was_interrupted = true;
	return STEP_DONE;
}

enum step_result step_native(struct step *step)
{
	const struct cfi_rules *rules = cfi_find(&step->cache->cfi, step->architecture, &step->frame->place);
	if (rules && rules->is_root)
		return STEP_ROOT;
	if (rules) {
		step->caller_was_interrupted = rules->is_signal_frame;
		/* A handler returns to the trampoline's first instruction, which follows no call. */
		step->frame->place.offset += rules->is_signal_frame && step->frame->is_caller;
		if (rules->frame_register == REGISTER_FP && !registers_have(step->registers, REGISTER_FP) &&
		    step_without_known_frame_pointer(step, rules))
			return STEP_DONE;
		return cfi_apply(rules, step->architecture, step->registers, step->stack, &step->caller)
		               ? STEP_DONE
		               : STEP_UNREADABLE;
	}
	if (!step->frame->place.mapped)
		return STEP_NO_INFO;
	if (is_entry_code(&step->frame->place) && !registers_get(step->registers, REGISTER_FP))
		return STEP_ROOT;
	if (is_signal_return(step))
		return step_out_of_signal_frame(step);
	if (step_by_trampoline(step))
		return STEP_DONE;
	bool stepped = keeps_frame_pointer(step) ? step_by_frame_pointer(step)
	                                         : step_by_running_ahead(step) || step_by_scanning(step);
	return stepped ? STEP_DONE : STEP_NO_INFO;
}
