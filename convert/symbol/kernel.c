#include "convert/symbol/kernel.h"

#include <elf.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/sort.h"
#include "common/base/text.h"

/* kallsyms has no sizes. An address further than this past a symbol is in something that it does not list. */
enum { LARGEST_FUNCTION = 1 << 17, CHUNK_SIZE = 1 << 16, NOTES_SIZE = 4096 };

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

static void open_table(const struct space *space, struct file *table)
{
	CLEANUP(path_list_free) struct path_list paths = {0};
	if (space->origin->search->symfs)
		path_list_add(&paths, xformat("%s/proc/kallsyms", space->origin->search->symfs));
	if (is_running_kernel(space))
		path_list_add(&paths, xstrdup("/proc/kallsyms"));
	if (space->kernel_build_id.size)
		path_list_add(&paths, build_id_cache_path(&space->kernel_build_id, "kallsyms"));
	for (size_t i = 0; !table->path && i < paths.count; i++)
		error_free(file_open(table, paths.items[i]));
}

static const char *rest_of(const struct kernel_symbols *kernel, const struct kernel_symbol *symbol)
{
	return (const char *)kernel->text.data + symbol->rest;
}

/* There are over 100,000 lines, and strtoull would be a third of the cost of reading them. */
static void index_lines(struct kernel_symbols *kernel)
{
	char *text = (char *)kernel->text.data;
	for (char *end; (end = memchr(text + kernel->indexed, '\n', kernel->text.size - kernel->indexed));
	     kernel->indexed = end + 1 - text) {
		struct kernel_symbol symbol = {0, kernel->indexed};
		*end = '\0';
		for (char digit; (digit = text[symbol.rest]) > ' '; symbol.rest++)
			symbol.address = symbol.address << 4 | ((digit & 0xf) + (digit > '9' ? 9 : 0));
		vector_push(&kernel->symbols, symbol);
	}
}

static void read_more(struct kernel_symbols *kernel)
{
	uint8_t *room = buffer_extend(&kernel->text, CHUNK_SIZE);
	if (!room)
		alloc_fail();
	ssize_t count = read(kernel->table.fd, room, CHUNK_SIZE);
	kernel->text.size -= CHUNK_SIZE - MAX(count, 0);
	index_lines(kernel);
	if (count > 0)
		return;
	file_close(&kernel->table);
	vector_sort_by(&kernel->symbols, address);
}

/* The name, with any module after it; NULL if the symbol is not code. */
static const char *function_name(const char *rest)
{
	return rest[0] && rest[1] && strchr("tTwW", rest[1]) && rest[2] ? rest + 3 : NULL;
}

static uint64_t find_address(struct kernel_symbols *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->symbols.count || kernel->table.path;) {
		if (i == kernel->symbols.count)
			read_more(kernel);
		else if (text_equal(function_name(rest_of(kernel, &kernel->symbols.items[i++])) ?: "", name))
			return kernel->symbols.items[i - 1].address;
	}
	return 0;
}

/* Reads up to the symbol whose address the recording has. Its being 0 here means that addresses are hidden.
 */
static void start_reading(struct kernel_symbols *kernel)
{
	const struct space *space = kernel->space;
	bool has_reference = space->kernel_reference_symbol && *space->kernel_reference_symbol &&
	                     space->kernel_reference_address;
	kernel->opened = true;
	open_table(space, &kernel->table);
	uint64_t address = find_address(kernel, has_reference ? space->kernel_reference_symbol : "_stext");
	kernel->shift = has_reference ? address - space->kernel_reference_address : 0;
	if (!address)
		kernel_symbols_free(kernel);
}

/* The kernel's own symbols come first, in order. Its modules' follow in no order, so those take them all. */
static bool must_read_more(const struct kernel_symbols *kernel, uint64_t address)
{
	return kernel->table.path && (vector_last(&kernel->symbols)->address <= address ||
	                              strchr(rest_of(kernel, vector_last(&kernel->symbols)), '\t'));
}

struct frame kernel_frame(struct kernel_symbols *kernel, uint64_t address, struct intern_table *strings)
{
	struct frame frame = {.runtime = RUNTIME_KERNEL,
	                      .module = intern_string(strings, "[kernel.kallsyms]")};
	if (!kernel->opened)
		start_reading(kernel);
	address += kernel->shift;
	while (must_read_more(kernel, address))
		read_more(kernel);
	size_t count = vector_count_up_to(&kernel->symbols, address, address);
	const struct kernel_symbol *symbol = count ? &kernel->symbols.items[count - 1] : NULL;
	const char *name = symbol ? function_name(rest_of(kernel, symbol)) : NULL,
		   *module = name ? strchrnul(name, '\t') : NULL;
	/* After a reboot the kernel has moved as a whole, but each module on its own. */
	if (!name || address - symbol->address > LARGEST_FUNCTION || (*module && kernel->shift))
		return frame;
	frame.name = intern(strings, name, module - name);
	frame.kind = KIND_COMPILED;
	if (*module)
		frame.module = intern_string(strings, module + 1);
	return frame;
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
	file_close(&kernel->table);
	vector_free(&kernel->symbols);
	buffer_free(&kernel->text);
}
