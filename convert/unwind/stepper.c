#include "convert/unwind/stepper.h"

/* No frame is larger than this, so an address further past the cut is garbage. */
enum { LARGEST_FRAME = 1 << 20 };

struct registers caller_registers(uint64_t pc, uint64_t sp, uint64_t fp)
{
	struct registers caller;
	caller.known = 0;
	registers_set(&caller, REGISTER_PC, pc);
	registers_set(&caller, REGISTER_SP, sp);
	registers_set(&caller, REGISTER_FP, fp);
	return caller;
}

bool caller_of_standard_frame(const struct memory *stack, uint64_t frame_end, struct registers *caller)
{
	uint64_t pc, fp;
	if (!memory_read_word(stack, frame_end - WORD_SIZE, &pc) ||
	    !memory_read_word(stack, frame_end - 2 * WORD_SIZE, &fp))
		return false;
	*caller = caller_registers(pc, frame_end, fp);
	return true;
}

bool caller_by_frame_pointer(const struct step *step, struct registers *caller)
{
	uint64_t fp = registers_get(step->registers, REGISTER_FP);
	return fp >= registers_get(step->registers, REGISTER_SP) && fp % WORD_SIZE == 0 &&
	       caller_of_standard_frame(step->stack, fp + 2 * WORD_SIZE, caller);
}

bool caller_of_frameless_code(const struct architecture *architecture, const struct registers *registers,
                              const struct memory *stack, struct registers *caller)
{
	if (architecture->link_register != NO_REGISTER) {
		*caller = *registers;
		return registers_take_link(caller, architecture);
	}
	uint64_t sp = registers_get(registers, REGISTER_SP), pc;
	if (!memory_read_word(stack, sp, &pc))
		return false;
	*caller = *registers;
	registers_set(caller, REGISTER_PC, pc);
	registers_set(caller, REGISTER_SP, sp + WORD_SIZE);
	return true;
}

bool undo_frame_pointer_save(const struct architecture *architecture, uint64_t setup, uint64_t pc,
                             struct registers *registers)
{
	if (pc != setup + architecture->frame_pointer_save.length)
		return false;
	registers_set(registers, REGISTER_PC, setup);
	registers_set(registers, REGISTER_SP,
	              registers_get(registers, REGISTER_SP) + architecture->frame_pointer_save.stack_size);
	return true;
}

struct machine_code jit_machine_code(const struct place *place, uint64_t address)
{
	const struct code *code = place->code;
	return code && code->bytes ? (struct machine_code){address - place->offset, code->bytes, code->size}
	                           : (struct machine_code){0};
}

struct machine_code frame_machine_code(const struct physical_frame *frame)
{
	return jit_machine_code(&frame->place, frame->pc - frame->is_caller);
}

struct machine_code code_around(const struct place *place, uint64_t address, uint8_t bytes[CODE_WINDOW_SIZE])
{
	const struct elf_file *file = place->module ? module_file(place->module) : NULL;
	if (!file || place->offset >= file->file.size)
		return jit_machine_code(place, address);
	uint64_t before = MIN(place->offset, CODE_WINDOW_SIZE / 4), offset = place->offset - before;
	struct machine_code code = {address - before, bytes, MIN(CODE_WINDOW_SIZE, file->file.size - offset)};
	return file_read_at(&file->file, offset, bytes, code.size) ? code : (struct machine_code){0};
}

struct machine_code native_code_before(const struct place *place, uint64_t address,
                                       uint8_t bytes[LONGEST_CALL])
{
	const struct elf_file *file = place->module ? module_file(place->module) : NULL;
	/* A scan asks about the same few places again and again, so the file's mapping beats a system call.
	 */
	size_t size = 0;
	const char *image = file ? elf_rawfile(file->elf, &size) : NULL;
	if (!image || place->offset + 1 < LONGEST_CALL || place->offset >= size)
		return (struct machine_code){0};
	memcpy(bytes, image + place->offset + 1 - LONGEST_CALL, LONGEST_CALL);
	return (struct machine_code){address - LONGEST_CALL, bytes, LONGEST_CALL};
}

/* Kept out of line, because a scan asks about many words and most of them are in no code. */
__attribute__((noinline)) static bool follows_call(const struct architecture *architecture,
                                                   const struct place *place, uint64_t address)
{
	uint8_t bytes[LONGEST_CALL];
	struct machine_code code = place->module ? native_code_before(place, address, bytes)
	                                         : jit_machine_code(place, address - 1);
	return code.bytes ? architecture->follows_call(&code, address) : place->mapped;
}

bool could_be_return_address(const struct step *step, uint64_t address)
{
	struct place place = process_locate(step->process, address - 1);
	return place.module || place.code ? follows_call(step->architecture, &place, address) : place.mapped;
}

bool is_past_cut(uint64_t cut_at, uint64_t address)
{
	return cut_at && address + WORD_SIZE - cut_at - 1 < LARGEST_FRAME;
}
