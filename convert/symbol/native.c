#include "convert/symbol/native.h"

#include "convert/symbol/binutils.h"
#include "convert/symbol/debug_links.h"
#include "convert/symbol/elf_symbols.h"
#include "convert/symbol/names.h"
#include "convert/symbol/plt.h"

enum { INLINE_DEPTH_LIMIT = 1024 };

struct module_symbols {
	struct elf_symbols symbols;
	struct debug_info *debug_info; /* or NULL */
	struct int_map demangled;      /* from a symbol's stored name to a string */
};

static bool has_debug_info(const struct elf_file *file)
{
	return file &&
	       (elf_file_section(file, ".debug_info", NULL) ||
	        elf_file_section(file, ".zdebug_info", NULL)) &&
	       debug_links_are_safe(file);
}

static struct module_symbols *read_module(struct module *module, enum native_detail detail)
{
	struct module_symbols *read = xcalloc(1, sizeof(*read));
	const struct elf_file *file = module_file(module);
	elf_symbols_read(&read->symbols, module);
	if (has_debug_info(file))
		read->debug_info = debug_info_open(file);
	else if (detail == DETAIL_DEBUG_FILES && has_debug_info(module_debug_file(module)))
		read->debug_info = debug_info_open(module_debug_file(module));
	return read;
}

/* Leaves out a symbol's version, as in "memcpy@@GLIBC_2.14". */
static uint32_t intern_function(struct intern_table *strings, const char *symbol)
{
	if (!symbol)
		return 0;
	AUTO_FREE char *name = demangle(symbol);
	char *version = strchr(name, '@');
	if (version && version != name && !strchr(version, ' '))
		*version = '\0';
	return intern_string(strings, name);
}

/* Appends the inlined frames, and leaves the position in the function that holds them in `outer`. */
static void add_inlined_frames(struct debug_info *info, uint64_t address, struct intern_table *strings,
                               struct frame *outer, struct frame_list *frames)
{
	struct source_position position, caller;
	if (!info || !debug_info_find(info, address, &position))
		return;
	for (int depth = 0; depth < INLINE_DEPTH_LIMIT; depth++, position = caller) {
		outer->file = position.line ? intern_string(strings, position.file) : 0;
		outer->line = outer->file ? position.line : 0;
		if (!debug_info_next_caller(info, &caller))
			break;
		vector_push(frames, *outer);
		vector_last(frames)->name = intern_function(strings, position.function);
		vector_last(frames)->kind = KIND_INLINED;
	}
	if (!outer->name)
		outer->name = intern_function(strings, position.function);
}

static void name_plt_entry(const struct elf_file *file, uint64_t address, struct intern_table *strings,
                           struct frame *frame)
{
	const char *target = plt_target(file, address);
	if (!target)
		return;
	AUTO_FREE char *function = demangle(target), *name = xformat("%s@plt", function);
	frame->name = intern_string(strings, name);
	frame->kind = KIND_STUB;
}

void native_frames(struct native_symbols *native, const struct place *place, struct intern_table *strings,
                   struct frame_list *frames)
{
	struct frame frame = {.runtime = RUNTIME_NATIVE,
	                      .module = intern_string(strings, place->module->name)};
	const struct elf_file *file = module_file(place->module);
	uint64_t address;
	if (file && elf_file_address(file, place->offset, &address)) {
		struct module_symbols **slot = vector_slot(&native->by_module, place->module->id);
		*slot = *slot ?: read_module(place->module, native->detail);
		const char *symbol = elf_symbols_find(&(*slot)->symbols, address);
		frame.name = int_map_get(&(*slot)->demangled, (uintptr_t)symbol);
		if (!frame.name)
			int_map_set(&(*slot)->demangled, (uintptr_t)symbol,
			            frame.name = intern_function(strings, symbol));
		add_inlined_frames((*slot)->debug_info, address, strings, &frame, frames);
		frame.kind = frame.name ? KIND_COMPILED : KIND_UNKNOWN;
		if (symbol)
			parse_native_symbol(symbol, strings, &frame);
		else
			name_plt_entry(file, address, strings, &frame);
	}
	vector_push(frames, frame);
}

void native_symbols_free(struct native_symbols *native)
{
	vector_each (module, &native->by_module) {
		if (!*module)
			continue;
		elf_symbols_free(&(*module)->symbols);
		debug_info_close((*module)->debug_info);
		int_map_free(&(*module)->demangled);
		free(*module);
	}
	vector_free(&native->by_module);
}
