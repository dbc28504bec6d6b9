/* Finds the caller of a native frame that is based on the frame pointer, when that register is not known. So
 * it is in a blocked thread, of which the kernel tells only the pc and the stack pointer, unless a callee has
 * saved it.
 *
 * The function's code tells how far above the stack pointer its frame pointer is. If the frame has no fixed
 * size, the stack is searched for a frame record that leads on, and the caller is marked approximate. */
#include "convert/arch/frame_rules.h"
#include "convert/read/function_table.h"
#include "convert/unwind/stepper.h"

enum { LONGEST_FUNCTION = 1 << 20, LONGEST_SEARCH = 1 << 17, UNKNOWN_DISTANCE = 1 };

/* In whole words, or UNKNOWN_DISTANCE. */
static uint64_t measure_function(const struct step *step)
{
	const struct place *place = &step->frame->place;
	const struct elf_file *file = place->module ? module_file(place->module) : NULL;
	uint64_t address, distance;
	if (!file || !elf_file_address(file, place->offset, &address))
		return UNKNOWN_DISTANCE;
	uint64_t start = function_around(file, address).start,
		 size = address + step->frame->is_caller - start;
	if (!start || size > LONGEST_FUNCTION)
		return UNKNOWN_DISTANCE;
	AUTO_FREE uint8_t *bytes = xcalloc(size + 1, 1);
	return elf_file_read(file, start, bytes, size) &&
	                       measure_frame(step->architecture, &(struct machine_code){start, bytes, size},
	                                     &distance)
	               ? distance
	               : UNKNOWN_DISTANCE;
}

static uint64_t distance_to_frame_pointer(const struct step *step, const struct cfi_rules *rules)
{
	struct int_map *known = &step->cache->frame_sizes;
	if (!int_map_get(known, (uintptr_t)rules))
		int_map_set(known, (uintptr_t)rules, measure_function(step) + 1);
	return int_map_get(known, (uintptr_t)rules) - 1;
}

static bool try_frame_pointer(struct step *step, const struct cfi_rules *rules, uint64_t frame_pointer)
{
	struct registers registers = *step->registers;
	registers_set(&registers, REGISTER_FP, frame_pointer);
	return cfi_apply(rules, step->architecture, &registers, step->stack, &step->caller) &&
	       could_be_return_address(step, registers_get(&step->caller, REGISTER_PC));
}

bool step_without_known_frame_pointer(struct step *step, const struct cfi_rules *rules)
{
	uint64_t sp = registers_get(step->registers, REGISTER_SP),
		 distance = distance_to_frame_pointer(step, rules);
	if (distance != UNKNOWN_DISTANCE && try_frame_pointer(step, rules, sp + distance))
		return true;
	uint64_t end = MIN(step->target->copy_end ?: UINT64_MAX, range_end(sp, LONGEST_SEARCH));
	uint32_t alignment = step->architecture->stack_alignment;
	step->caller_is_approximate = true;
	for (uint64_t at = ALIGN_UP(sp, alignment); at < end; at += alignment)
		if (try_frame_pointer(step, rules, at) && walk_try_caller(step, &step->caller))
			return true;
	return false;
}
