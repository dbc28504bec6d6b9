/* Decodes AArch64 instructions as far as unwinding needs: what each does to the stack, to the flow of control
 * and to the registers of registers.h. libopcodes gives only text. */
#pragma once

#include "convert/arch/aarch64/registers.h"
#include "convert/arch/frame_shape.h"
#include "convert/arch/run_ahead.h"

enum { A64_INSTRUCTION_SIZE = 4 };
/* In an operand. NO_REGISTER stands for every register that is not followed. */
enum { A64_ZERO = NO_REGISTER + 1 };

enum a64_action {
	A64_OTHER, /* at most, `first` and `second` get values that we do not follow */
	A64_ADD,   /* first = base + index * scale + value; this also moves a register or a constant */
	A64_MASK,  /* first = (base & mask) | value */
	A64_LOAD,  /* `first`, and `second` if it is a pair, from base + value; then base += step */
	A64_STORE, /* the same the other way */
	A64_CALL,  /* these three go to `base`, or if that is A64_ZERO to `value` */
	A64_JUMP,
	A64_RETURN,
	A64_BRANCH,
	A64_STOP, /* a trap, or data */
};

struct a64_instruction {
	enum a64_action action;
	uint8_t first, second, base, index;
	bool is_pair;
	bool moves_words; /* a load or store is of whole general registers, at an address that is known */
	int64_t value, scale, step;
	uint64_t mask;
};

/* 0, which is no instruction, outside the code. */
uint32_t a64_fetch(const struct machine_code *code, uint64_t address);
struct a64_instruction a64_decode(const struct machine_code *code, uint64_t address);

/* Whether it is a load or store, as `action` says, of the frame pointer and the link register. */
static inline bool a64_moves_frame_record(const struct a64_instruction *instruction, enum a64_action action)
{
	return instruction->action == action && instruction->moves_words && instruction->first == A64_FP &&
	       instruction->second == A64_LR;
}

/* Whether it sets `target` to `source` plus a constant. */
static inline bool a64_copies(const struct a64_instruction *instruction, unsigned target, unsigned source)
{
	return instruction->action == A64_ADD && instruction->first == target &&
	       instruction->base == source && instruction->index == A64_ZERO;
}

/* `struct architecture` describes these. */
struct instruction a64_decode_flow(const struct machine_code *code, uint64_t address);
bool a64_follows_call(const struct machine_code *code, uint64_t address);
bool a64_follows_indirect_call(const struct machine_code *code, uint64_t address);
bool a64_is_plt_entry(const struct machine_code *code, uint64_t address);
/* The setup is `stp x29, x30, [sp, ...]; add x29, sp, ...`. */
uint64_t a64_find_frame_setup(const struct machine_code *code, uint64_t from, uint64_t to);
bool a64_is_signal_return(const struct machine_code *code, uint64_t address);
bool a64_run_ahead(const struct run_ahead *run, const struct registers *start);
struct frame_shape a64_shape_after(struct frame_shape shape, const struct machine_code *code,
                                   uint64_t address);
bool a64_read_flag(const struct memory *memory, uint64_t getter);
