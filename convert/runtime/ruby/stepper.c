/* Steps the code of YJIT and ZJIT. YJIT's has one native frame however many methods call each other in it,
 * with no frame pointer unless asked, and nothing in it but what it has just pushed. ZJIT's has usual
 * frames. */
#include "convert/runtime/ruby/hooks.h"

enum { MOST_PUSHED_WORDS = 24 };

/* The VM enters generated code through a pointer. That tells its return address from those further out. */
static bool returns_from_generated_code(const struct step *step, uint64_t address)
{
	struct place place = process_locate(step->process, address - 1);
	uint8_t bytes[LONGEST_CALL];
	struct machine_code code = native_code_before(&place, address, bytes);
	return code.bytes ? step->architecture->follows_indirect_call(&code, address)
	                  : place.mapped && !place.module;
}

/* A frame pointer goes first, since ZJIT's frames have holes, with old return addresses in them. */
enum step_result step_cruby(struct step *step)
{
	uint64_t sp = registers_get(step->registers, REGISTER_SP),
		 fp = registers_get(step->registers, REGISTER_FP), word;
	bool has_frame = caller_by_frame_pointer(step, &step->caller) &&
	                 returns_from_generated_code(step, registers_get(&step->caller, REGISTER_PC));
	uint64_t end = sp + MOST_PUSHED_WORDS * WORD_SIZE;
	for (uint64_t at = sp; at < end && !(has_frame && fp < end); at += WORD_SIZE) {
		if (!memory_read_word(step->stack, at, &word))
			return STEP_UNREADABLE;
		if (returns_from_generated_code(step, word)) {
			step->caller = caller_registers(word, at + WORD_SIZE, fp);
			return STEP_DONE;
		}
	}
	return has_frame ? STEP_DONE : STEP_NO_INFO;
}
