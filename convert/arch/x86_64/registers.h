/* The numbers that x86-64's registers have in a `struct registers`. */
#pragma once

#include "common/arch/x86_64/registers.h"
#include "convert/arch/registers.h"

#define X86_NUMBER(constant, ...) X86_##constant,
enum { X86_64_REGISTERS(X86_NUMBER) X86_REGISTER_COUNT };

/* The registers that a C function gives back as it found them. */
enum {
	X86_PRESERVED_REGISTERS =
		1 << X86_RBX | 1 << X86_RBP | 1 << X86_R12 | 1 << X86_R13 | 1 << X86_R14 | 1 << X86_R15,
};
