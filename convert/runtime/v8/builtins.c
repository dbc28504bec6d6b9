#include "convert/runtime/v8/builtins.h"

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/read/function_table.h"

enum { LEAST_SIZE_OF_ALL = 1 << 19, LARGEST_SIZE_OF_ALL = 1 << 24 };

static bool note_symbol(void *builtins, const char *name, const GElf_Sym *symbol)
{
	if ((name = text_after(name, "Builtins_")) && symbol->st_size)
		vector_push((struct v8_builtins *)builtins,
		            (struct v8_builtin){symbol->st_value, symbol->st_size, name});
	return true;
}

struct v8_builtins v8_builtins_read(const struct elf_file *file)
{
	struct v8_builtins builtins = {0};
	elf_file_each_symbol(file, ".symtab", note_symbol, &builtins);
	vector_sort_by(&builtins, start);
	struct file_span gap = builtins.count ? (struct file_span){0} : largest_gap_between_functions(file);
	if (gap.end - gap.start >= LEAST_SIZE_OF_ALL && gap.end - gap.start < LARGEST_SIZE_OF_ALL)
		vector_push(&builtins, (struct v8_builtin){gap.start, gap.end - gap.start});
	return builtins;
}

const struct v8_builtin *v8_builtins_find(const struct v8_builtins *builtins, uint64_t address)
{
	size_t count = vector_count_up_to(builtins, start, address);
	const struct v8_builtin *builtin = count ? &builtins->items[count - 1] : NULL;
	return builtin && address - builtin->start < builtin->size ? builtin : NULL;
}

char *v8_builtin_code_name(const struct v8_builtin *builtin)
{
	const char *name = builtin->name ?: "[builtin]";
	if (text_ends_with(name, "Handler"))
		return xformat("BytecodeHandler:%.*s", (int)(strlen(name) - strlen("Handler")), name);
	return xformat("Builtin:%s", name);
}

/* Where the builtins cannot be told apart, what is in a frame shows whether it is the interpreter's. */
enum journal_code_role v8_builtin_role(const struct v8_builtin *builtin)
{
	return !builtin->name || text_after(builtin->name, "InterpreterEntryTrampoline")
	               ? JOURNAL_CODE_INTERPRETER
	               : JOURNAL_CODE_STUB;
}
