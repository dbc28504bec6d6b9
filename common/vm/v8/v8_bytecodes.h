/* Ignition's bytecodes: how long each is, and for the versions whose Maglev code has to be matched with them,
 * what each does. */
#pragma once

#include "common/base/cursor.h"
#include "common/vm/v8/v8_objects.h"

/* The operations that can be recognised both in bytecode and in the machine code made from it. */
enum v8_operation {
	V8_ADDS = 1 << 0, /* or subtracts */
	V8_MULTIPLIES = 1 << 1,
	V8_DIVIDES = 1 << 2,
	V8_ORS = 1 << 3,
	V8_XORS = 1 << 4,
	V8_ANDS = 1 << 5,
	V8_SHIFTS = 1 << 6,
	V8_CHECKS_MAP = 1 << 7,
	V8_CHECKS_BOUNDS = 1 << 8,
	V8_BRANCHES = 1 << 9,
	V8_ALLOCATES = 1 << 10,
	V8_CALLS = 1 << 11, /* in bytecode only: an inlined callee may allocate */
};

struct v8_bytecode_set {
	/* A digit for each bytecode: its size, and how many of its operands a prefix widens. */
	const char *sizes, *scalable_operands;
	/* Opcodes, each the first of a run. */
	uint8_t get_named, set_named, add, add_constant, increment, call, construct, create, jump_loop;
};

extern const struct v8_bytecode_set v8_13_6_bytecodes, v8_14_6_bytecodes;

struct v8_bytecode {
	uint8_t size;        /* with its prefix; 0 if it cannot be decoded */
	uint16_t operations; /* none if the version has no bytecode set */
	uint32_t loop_size;  /* for the jump that ends a loop, how far back it goes */
};

/* Fills in the sizes and operations of a version that has a bytecode set. */
void v8_use_bytecode_set(struct v8 *vm);
struct v8_bytecode v8_decode_bytecode(const struct v8 *vm, const uint8_t *bytes, size_t size);
