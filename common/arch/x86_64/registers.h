/* The general registers of x86-64, and the place that each has in every list that the kernel or a file format
 * keeps of them. The agents, the recorder and the converter all derive their orders from this table. */
#pragma once

/* The columns: the name as a constant; the name in debuggers; DWARF's number; the bit in perf's register
 * mask; the index in user_regs_struct, which ptrace and cores give; and the index in a signal context's
 * gregs. The pc, the stack pointer and the frame pointer come first, in that order. */
#define X86_64_REGISTERS(ROW)          \
	ROW(RIP, "rip", 16, 8, 16, 16) \
	ROW(RSP, "rsp", 7, 7, 19, 15)  \
	ROW(RBP, "rbp", 6, 6, 4, 10)   \
	ROW(RAX, "rax", 0, 0, 10, 13)  \
	ROW(RDX, "rdx", 1, 3, 12, 12)  \
	ROW(RCX, "rcx", 2, 2, 11, 14)  \
	ROW(RBX, "rbx", 3, 1, 5, 11)   \
	ROW(RSI, "rsi", 4, 4, 13, 9)   \
	ROW(RDI, "rdi", 5, 5, 14, 8)   \
	ROW(R8, "r8", 8, 16, 9, 0)     \
	ROW(R9, "r9", 9, 17, 8, 1)     \
	ROW(R10, "r10", 10, 18, 7, 2)  \
	ROW(R11, "r11", 11, 19, 6, 3)  \
	ROW(R12, "r12", 12, 20, 3, 4)  \
	ROW(R13, "r13", 13, 21, 2, 5)  \
	ROW(R14, "r14", 14, 22, 1, 6)  \
	ROW(R15, "r15", 15, 23, 0, 7)

/* The columns as constants, such as X86_DWARF_RSP, X86_PERF_RSP and X86_CONTEXT_RSP. */
#define X86_64_CONSTANTS(constant, name, dwarf, perf, status, context) \
	X86_DWARF_##constant = (dwarf), X86_PERF_##constant = (perf), X86_CONTEXT_##constant = (context),
enum { X86_64_REGISTERS(X86_64_CONSTANTS) };

/* Between rip and r8, perf numbers the flags, cs and ss, and then four data segment registers, which the
 * kernel refuses to sample. */
enum { X86_PERF_REFUSED_MASK = 0xf000, X86_PERF_FULL_MASK = 0xffffff & ~X86_PERF_REFUSED_MASK };
