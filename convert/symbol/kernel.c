#include "convert/symbol/kernel.h"

#include <elf.h>
#include <stdio_ext.h>

#include "common/base/text.h"

/* kallsyms has no sizes. An address further than this past a symbol is in something that it does not list. */
enum { LARGEST_FUNCTION = 1 << 17, LINE_SIZE = 1024, NOTES_SIZE = 4096 };

static struct build_id running_build_id(void)
{
	struct build_id id = {0};
	uint8_t bytes[NOTES_SIZE];
	FILE *file = fopen("/sys/kernel/notes", "re");
	if (!file)
		return id;
	struct cursor notes = cursor_over(bytes, fread(bytes, 1, sizeof(bytes), file), false);
	fclose(file);
	while (cursor_left(&notes) && !id.size) {
		uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes), type = cursor_u32(&notes);
		struct cursor name = cursor_slice(&notes, ALIGN_UP(name_size, 4), 1),
			      body = cursor_slice(&notes, ALIGN_UP(size, 4), 1);
		if (type == NT_GNU_BUILD_ID && text_equal(cursor_string(&name), "GNU")) {
			id.size = MIN(size, sizeof(id.bytes));
			cursor_copy(&body, id.bytes, id.size);
		}
	}
	return id;
}

static bool is_running_kernel(const struct space *space)
{
	struct build_id running = running_build_id();
	if (space->kernel_build_id.size && running.size)
		return build_id_equal(&space->kernel_build_id, &running);
	return origin_is_this_kernel(space->origin);
}

static FILE *open_table(const struct space *space)
{
	CLEANUP(path_list_free) struct path_list paths = {0};
	if (space->origin->search->symfs)
		path_list_add(&paths, xformat("%s/proc/kallsyms", space->origin->search->symfs));
	if (is_running_kernel(space))
		path_list_add(&paths, xstrdup("/proc/kallsyms"));
	if (space->kernel_build_id.size)
		path_list_add(&paths, build_id_cache_path(&space->kernel_build_id, "kallsyms"));
	FILE *table = NULL;
	for (size_t i = 0; !table && i < paths.count; i++)
		table = is_regular_file(paths.items[i]) ? fopen(paths.items[i], "re") : NULL;
	if (table)
		__fsetlocking(table, FSETLOCKING_BYCALLER);
	return table;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(a->name, b->name);
}

static void close_table(struct kernel_symbols *kernel)
{
	if (kernel->table)
		fclose(kernel->table);
	kernel->table = NULL;
}

static uint32_t keep_name(struct kernel_symbols *kernel, const char *name, size_t length)
{
	uint32_t offset = kernel->names.size;
	buffer_put(&kernel->names, name, length);
	buffer_put_u8(&kernel->names, 0);
	if (kernel->names.failed)
		alloc_fail();
	return offset;
}

/* Reads a line, "ADDRESS TYPE NAME" and maybe "\t[MODULE]", and returns its symbol. NULL at the table's end.
 */
static const struct kernel_symbol *read_symbol(struct kernel_symbols *kernel)
{
	char line[LINE_SIZE], *rest;
	if (!kernel->table)
		return NULL;
	if (!fgets(line, sizeof(line), kernel->table)) {
		close_table(kernel);
		vector_sort(&kernel->symbols, compare_symbols);
		return NULL;
	}
	struct kernel_symbol symbol = {strtoull(line, &rest, 16)};
	if (rest[0] == ' ' && rest[1] && strchr("tTwW", rest[1]) && rest[2] == ' ') {
		size_t length = strcspn(rest += 3, "\t\n");
		symbol.name = keep_name(kernel, rest, length);
		if (rest[length] == '\t')
			symbol.module =
			    keep_name(kernel, rest + length + 1, strcspn(rest + length + 1, "\n"));
	}
	vector_push(&kernel->symbols, symbol);
	return vector_last(&kernel->symbols);
}

static const char *name_at(const struct kernel_symbols *kernel, uint32_t offset)
{
	return (const char *)kernel->names.data + offset;
}

/* Reads up to the symbol whose address the recording has. That also shows whether addresses are hidden. */
static void start_reading(struct kernel_symbols *kernel)
{
	const struct space *space = kernel->space;
	const char *reference = space->kernel_reference_symbol && *space->kernel_reference_symbol
	                            ? space->kernel_reference_symbol
	                            : "_stext";
	const struct kernel_symbol *symbol;
	kernel->opened = true;
	kernel->table = open_table(space);
	keep_name(kernel, "", 0);
	while ((symbol = read_symbol(kernel)) && !text_equal(name_at(kernel, symbol->name), reference))
		;
	if (symbol && symbol->address) {
		kernel->shift = reference == space->kernel_reference_symbol && space->kernel_reference_address
		                    ? symbol->address - space->kernel_reference_address
		                    : 0;
		return;
	}
	close_table(kernel);
	kernel->symbols.count = 0;
}

struct frame kernel_frame(struct kernel_symbols *kernel, uint64_t address, struct intern_table *strings)
{
	struct frame frame = {.runtime = RUNTIME_KERNEL,
	                      .module = intern_string(strings, "[kernel.kallsyms]")};
	if (!kernel->opened)
		start_reading(kernel);
	address += kernel->shift;
	/* The kernel's own symbols come first, in order. Its modules' follow in no order, so those take them
	 * all. */
	while (kernel->table &&
	       (vector_last(&kernel->symbols)->address <= address || vector_last(&kernel->symbols)->module))
		read_symbol(kernel);
	size_t count = vector_count_up_to(&kernel->symbols, address, address);
	const struct kernel_symbol *symbol = count ? &kernel->symbols.items[count - 1] : NULL;
	/* After a reboot the kernel has moved as a whole, but each module on its own. */
	if (!symbol || !symbol->name || address - symbol->address > LARGEST_FUNCTION ||
	    (symbol->module && kernel->shift))
		return frame;
	frame.name = intern_string(strings, name_at(kernel, symbol->name));
	frame.kind = KIND_COMPILED;
	if (symbol->module)
		frame.module = intern_string(strings, name_at(kernel, symbol->module));
	return frame;
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
	close_table(kernel);
	vector_free(&kernel->symbols);
	buffer_free(&kernel->names);
}
