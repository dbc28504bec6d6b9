/* What the unwinder and its steppers share. A stepper finds the caller of one kind of frame. */
#pragma once

#include "convert/unwind/walk.h"

struct step {
	struct walk_cache *cache;
	const struct walk_target *target;
	struct process *process;
	const struct memory *stack;
	uint64_t cut_at; /* where a full copy of the stack ends, or 0 */
	const struct architecture *architecture;
	const struct registers *registers;
	struct physical_frame *frame;        /* the stepper may correct and complete it */
	const struct physical_frame *callee; /* NULL in the top frame */

	struct registers caller;
	bool caller_was_interrupted, caller_is_approximate;
	const struct gap *caller_gap;
	struct registers next_caller;   /* the caller's own, if the same step has found it */
	uint64_t foreign_frame_pointer; /* a value that scanning has found to be an outer frame's */
};

enum step_result { STEP_DONE, STEP_ROOT, STEP_NO_INFO, STEP_UNREADABLE };

/* By call frame information, else by the code itself, else by scanning the stack. */
enum step_result step_native(struct step *step);
/* The last resort for code with no call frame information; see scan.c. */
bool step_by_scanning(struct step *step);

/* For rules that are based on the frame pointer; see lost_frame_pointer.c. */
bool step_without_known_frame_pointer(struct step *step, const struct cfi_rules *rules);

/* Whether call frame information or a runtime's stepper says how to leave the code at a place. */
bool walk_has_rules(const struct step *step, const struct place *place);
/* Follows a proposed caller for a few frames, while they have rules. Returns the stack pointer that it has
 * reached, or 0 if a step has led to no code. */
uint64_t walk_try_caller(const struct step *step, const struct registers *caller);

/* A caller with these three registers and no others. */
struct registers caller_registers(uint64_t pc, uint64_t sp, uint64_t fp);
/* The caller of a frame that ends at `frame_end` with a frame record: the saved frame pointer, and above it
 * the return address. */
bool caller_of_standard_frame(const struct memory *stack, uint64_t frame_end, struct registers *caller);
/* The same, for the frame that the frame pointer is in. */
bool caller_by_frame_pointer(const struct step *step, struct registers *caller);
/* The caller of code that has no frame. The return address is where the call left it: in the link register,
 * or on top of the stack. */
bool caller_of_frameless_code(const struct architecture *architecture, const struct registers *registers,
                              const struct memory *stack, struct registers *caller);
/* Whether `pc` is between the two instructions of the frame setup at `setup`. If so, this undoes the first
 * of them in `registers`. */
bool undo_frame_pointer_save(const struct architecture *architecture, uint64_t setup, uint64_t pc,
                             struct registers *registers);

/* The JIT code at a place, given the address that the place is of. Empty if its bytes are not known. */
struct machine_code jit_machine_code(const struct place *place, uint64_t address);
struct machine_code frame_machine_code(const struct physical_frame *frame);
/* Enough of the code around a place to run ahead in. A file's is read into `bytes`. Empty if not known. */
enum { CODE_WINDOW_SIZE = 4096 };
struct machine_code code_around(const struct place *place, uint64_t address, uint8_t bytes[CODE_WINDOW_SIZE]);
/* The bytes of a file that end at a return address, given the place of the last one. Empty if not known. */
struct machine_code native_code_before(const struct place *place, uint64_t address,
                                       uint8_t bytes[LONGEST_CALL]);
/* Whether an address could be a return address: it is in code and, as far as can be seen, follows a call. */
bool could_be_return_address(const struct step *step, uint64_t address);
/* Whether a failed read at `address` is explained by the stack's having been cut. */
bool is_past_cut(uint64_t cut_at, uint64_t address);
