#include "convert/symbol/elf_symbols.h"

#include <string.h>
#include <unistd.h>

#include "common/base/sort.h"
#include "common/base/text.h"

/* Debug files are found by our own rules, and never over the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum, char **path)
{
	return -1;
}

/* glibc's debug file has local aliases such as "__GI___libc_write", for the weak "write". */
static bool is_internal_alias(const struct elf_symbol *symbol)
{
	return text_after(symbol->name, "__GI_") ||
	       (symbol->binding == STB_LOCAL && text_after(symbol->name, "__"));
}

/* Of two names for one address, prefers a public one, and then the one that perf shows too. */
static bool is_better(const struct elf_symbol *a, const struct elf_symbol *b)
{
	const int preferences[] = {
		COMPARE(!a->size, !b->size),
		COMPARE(is_internal_alias(a), is_internal_alias(b)),
		COMPARE(a->binding == STB_WEAK, b->binding == STB_WEAK),
		COMPARE(a->binding != STB_GLOBAL, b->binding != STB_GLOBAL),
		COMPARE(strspn(a->name, "_"), strspn(b->name, "_")),
	};
	for (size_t i = 0; i < ARRAY_SIZE(preferences); i++)
		if (preferences[i])
			return preferences[i] < 0;
	return strlen(a->name) > strlen(b->name);
}

/* The end of a symbol's section if that holds code; else 0. */
static uint64_t code_section_end(Elf *elf, GElf_Word index)
{
	GElf_Shdr header;
	return gelf_getshdr(elf_getscn(elf, index), &header) && (header.sh_flags & SHF_EXECINSTR)
	               ? header.sh_addr + header.sh_size
	               : 0;
}

static void collect(struct elf_symbols *symbols, Dwfl_Module *module, bool table_is_complete)
{
	int count = dwfl_module_getsymtab(module);
	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		Elf *elf;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, &section, &elf, NULL);
		/* Names with a leading $ mark Arm's instruction sets. */
		if (!name || !*name || *name == '$' || section == SHN_UNDEF)
			continue;
		unsigned type = GELF_ST_TYPE(symbol.st_info);
		bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
		if (!is_function && (type != STT_NOTYPE || !code_section_end(elf, section)))
			continue;
		if (symbol.st_size || table_is_complete)
			vector_push(&symbols->symbols,
			            (struct elf_symbol){address, symbol.st_size, name,
			                                GELF_ST_BIND(symbol.st_info),
			                                symbol.st_size ? 0 : code_section_end(elf, section)});
	}
}

/* Drops aliases and labels inside functions, and lets a symbol with no size reach to the next. */
static void settle(struct elf_symbols *symbols)
{
	size_t kept = 0;
	vector_each (symbol, &symbols->symbols) {
		struct elf_symbol *last = kept ? &symbols->symbols.items[kept - 1] : NULL;
		if (last && symbol->start == last->start)
			*last = is_better(symbol, last) ? *symbol : *last;
		else if (!last || symbol->start + MAX(symbol->size, 1) > last->start + last->size)
			symbols->symbols.items[kept++] = *symbol;
	}
	symbols->symbols.count = kept;
	vector_each (symbol, &symbols->symbols)
		if (symbol->section_end > symbol->start)
			symbol->size = symbol->section_end - symbol->start;
}

/* libdwfl holds its descriptor for as long as it holds the names. */
static void leave_file(struct elf_symbols *symbols)
{
	vector_each (symbol, &symbols->symbols)
		symbol->name = intern_text(&symbols->copied_names,
		                           intern_string(&symbols->copied_names, symbol->name));
	dwfl_end(symbols->dwfl);
	symbols->dwfl = NULL;
}

/* Through libdwfl, because it also reads the compressed table that Fedora leaves in stripped files. */
static void read_table(struct elf_symbols *symbols, const struct elf_file *table_file)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
	*symbols = (struct elf_symbols){.dwfl = dwfl_begin(&callbacks)};
	int fd = file_duplicate(&table_file->file);
	Dwfl_Module *module = symbols->dwfl && fd >= 0
	                              ? dwfl_report_elf(symbols->dwfl, "", table_file->file.path, fd, 0, true)
	                              : NULL;
	if (!module) {
		close(fd);
		return;
	}
	dwfl_report_end(symbols->dwfl, NULL, NULL);
	collect(symbols, module, elf_file_section(table_file, ".symtab", NULL));
	vector_sort_by(&symbols->symbols, start);
	settle(symbols);
	if (descriptor_is_scarce(fd))
		leave_file(symbols);
}

void elf_symbols_read(struct elf_symbols *symbols, struct module *module)
{
	const struct elf_file *file = module_file(module), *other = elf_file_section(file, ".symtab", NULL)
	                                                                    ? NULL
	                                                                    : module_debug_file(module);
	read_table(symbols, other && elf_file_section(other, ".symtab", NULL) ? other : file);
}

const struct elf_symbol *elf_symbols_at(const struct elf_symbols *symbols, uint64_t address)
{
	size_t count = vector_count_up_to(&symbols->symbols, start, address);
	const struct elf_symbol *symbol = count ? &symbols->symbols.items[count - 1] : NULL;
	return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t address)
{
	const struct elf_symbol *symbol = elf_symbols_at(symbols, address);
	return symbol ? symbol->name : NULL;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
	dwfl_end(symbols->dwfl);
	intern_free(&symbols->copied_names);
	vector_free(&symbols->symbols);
}
