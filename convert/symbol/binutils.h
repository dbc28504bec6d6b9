/* Everything that comes from libbfd and libopcodes, whose interfaces change with each release: source lines
 * and inline chains of native code, demangling, and disassembly. */
#pragma once

#include "convert/arch/architecture.h"
#include "convert/read/elf_file.h"

struct debug_info;

/* The strings are valid while the debug_info is. Any may be NULL, and the line 0. */
struct source_position {
	const char *function, *file;
	unsigned line;
};

/* NULL if libbfd cannot read the file. */
struct debug_info *debug_info_open(const struct elf_file *file);
void debug_info_close(struct debug_info *info);
/* The innermost function at an address. */
bool debug_info_find(struct debug_info *info, uint64_t address, struct source_position *position);
/* After a find: the function that the last one was inlined into, and the line of that call. */
bool debug_info_next_caller(struct debug_info *info, struct source_position *position);

/* The name without its parameters, for the caller to free. A name that is not mangled is copied. */
char *demangle(const char *symbol);

struct decoded {
	uint64_t offset, size;
	uint64_t target; /* an address outside the code that it calls, jumps to or reads; else 0 */
	const char *text;
};

/* Visits each instruction in turn. A target inside the code is written as an offset, such as "+0x4c". False
 * if this libopcodes does not know the architecture. */
bool disassemble(const struct architecture *architecture, bool in_intel_syntax,
                 const struct machine_code *code, void (*visit)(void *context, const struct decoded *decoded),
                 void *context);
