/* V8's builtins, which lie in its own file with no call frame information. Addresses are the file's own. */
#pragma once

#include "convert/read/elf_file.h"
#include "jitstack/journal.h"

struct v8_builtin {
	uint64_t start, size;
	const char
		*name; /* the symbol's, after "Builtins_"; NULL for all of them as one, in a stripped file */
};

struct v8_builtins {
	struct v8_builtin *items; /* by address */
	size_t count, capacity;
};

/* Borrows from the file. */
struct v8_builtins v8_builtins_read(const struct elf_file *file);
const struct v8_builtin *v8_builtins_find(const struct v8_builtins *builtins, uint64_t address);
/* As V8 names its code, for the caller to free. */
char *v8_builtin_code_name(const struct v8_builtin *builtin);
enum journal_code_role v8_builtin_role(const struct v8_builtin *builtin);
