/* The AArch64 registers that unwinding follows, and their numbers in a `struct registers`. Beside the frame's
 * own, they are those in which the runtimes keep their state, and those through which compilers move the
 * stack pointer. */
#pragma once

#include "convert/arch/registers.h"

/* The last column is the register's index in DWARF, in perf's mask and in NT_PRSTATUS alike. */
#define A64_REGISTERS(ROW)  \
	ROW(PC, "pc", 32)   \
	ROW(SP, "sp", 31)   \
	ROW(FP, "x29", 29)  \
	ROW(LR, "x30", 30)  \
	ROW(X1, "x1", 1)    \
	ROW(X2, "x2", 2)    \
	ROW(X3, "x3", 3)    \
	ROW(X8, "x8", 8)    \
	ROW(X9, "x9", 9)    \
	ROW(X12, "x12", 12) \
	ROW(X13, "x13", 13) \
	ROW(X16, "x16", 16) \
	ROW(X17, "x17", 17) \
	ROW(X19, "x19", 19) \
	ROW(X20, "x20", 20) \
	ROW(X21, "x21", 21) \
	ROW(X22, "x22", 22) \
	ROW(X28, "x28", 28)

#define A64_NUMBER(constant, ...) A64_##constant,
enum { A64_REGISTERS(A64_NUMBER) A64_REGISTER_COUNT };

/* The registers that a C function gives back as it found them. */
enum {
	A64_PRESERVED_REGISTERS =
		1 << A64_FP | 1 << A64_X19 | 1 << A64_X20 | 1 << A64_X21 | 1 << A64_X22 | 1 << A64_X28,
};

/* Linux gives a program higher addresses only if it asks for them. The bits above may hold a signature. */
#define A64_ADDRESS_MASK (((uint64_t)1 << 48) - 1)
