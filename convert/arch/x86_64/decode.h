/* Decodes x86-64 instructions as far as unwinding needs: each one's length, and what it does to the stack, to
 * the flow of control and to registers that may hold addresses. */
#pragma once

#include "convert/arch/frame_shape.h"
#include "convert/arch/run_ahead.h"
#include "convert/arch/x86_64/registers.h"

enum x86_action {
	X86_OTHER, /* at most, `target` gets a value that we do not follow */
	X86_MOVE,  /* target = source, 64 bits */
	X86_LOAD_ADDRESS,
	X86_ADD,
	X86_SUBTRACT,
	X86_AND,
	X86_PUSH,
	X86_POP,
	X86_LEAVE,
	X86_CALL,
	X86_JUMP,
	X86_BRANCH,
	X86_RETURN, /* the source says how many bytes of arguments it drops */
	X86_STOP,   /* a trap, or bytes that we cannot decode */
};

struct x86_operand {
	enum { X86_NOTHING, X86_REGISTER, X86_MEMORY, X86_CONSTANT } kind;
	uint8_t base, index, scale; /* `base` is also the register; either may be NO_REGISTER */
	int64_t value;              /* a constant, a displacement, or the address of a direct jump */
};

struct x86_instruction {
	enum x86_action action;
	struct x86_operand target, source;
	uint8_t length;
};

enum { X86_DIRECT_CALL_LENGTH = 5 };

struct x86_instruction x86_decode(const struct machine_code *code, uint64_t address);

/* `struct architecture` describes these. */
struct instruction x86_decode_flow(const struct machine_code *code, uint64_t address);
bool x86_follows_call(const struct machine_code *code, uint64_t address);
bool x86_follows_indirect_call(const struct machine_code *code, uint64_t address);
bool x86_is_plt_entry(const struct machine_code *code, uint64_t address);
/* The setup is `push rbp; mov rbp, rsp`. */
uint64_t x86_find_frame_setup(const struct machine_code *code, uint64_t from, uint64_t to);
bool x86_run_ahead(const struct run_ahead *run, const struct registers *start);
struct frame_shape x86_shape_after(struct frame_shape shape, const struct machine_code *code,
                                   uint64_t address);
bool x86_read_flag(const struct memory *memory, uint64_t getter);
