#include "convert/symbol/kernel.h"

#include <elf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/sort.h"
#include "common/base/text.h"
#include "convert/space/kept_files.h"

/* kallsyms has no sizes. An address further than this past a symbol is in something that it does not list. */
enum { LARGEST_FUNCTION = 1 << 17, CHUNK_SIZE = 1 << 16, LARGEST_TABLE = 128 << 20, NOTES_SIZE = 4096 };

struct build_id running_kernel_build_id(void)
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
	struct build_id running = running_kernel_build_id();
	if (space->kernel_build_id.size && running.size)
		return build_id_equal(&space->kernel_build_id, &running);
	return origin_is_this_kernel(space->origin);
}

static const char live_table[] = "/proc/kallsyms";

static void open_table(struct kernel_symbols *kernel, struct file *table)
{
	const struct space *space = kernel->space;
	const char *symfs = space->origin->search->symfs;
	bool may_use_cache = !kernel->is_read;
	AUTO_FREE char *under_symfs = xformat("%s%s", symfs ?: "", live_table),
		       *in_perfs_cache = build_id_cache_path(&space->kernel_build_id, "kallsyms");
	AUTO_FREE char *kept = kept_kernel_symbols_path(space->origin->folder);
	kernel->is_read = true;
	/* A link to one of the kernel's own endless files states no size. */
	struct stat status;
	if (!stat(kept, &status) && status.st_size)
		error_free(file_open(table, kept));
	else if (symfs && is_regular_file(under_symfs))
		error_free(file_open(table, under_symfs));
	else if (!is_running_kernel(space))
		error_free(file_open(table, in_perfs_cache));
	else if (!may_use_cache || !kallsyms_cache_open(&kernel->cache))
		error_free(file_open(table, live_table));
}

/* The file has no size until it has been read. */
static void read_text(struct buffer *text, int fd)
{
	for (ssize_t count = 1; count > 0 && text->size < LARGEST_TABLE;
	     text->size -= CHUNK_SIZE - MAX(count, 0)) {
		uint8_t *room = buffer_extend(text, CHUNK_SIZE);
		if (!room)
			alloc_fail();
		count = read(fd, room, CHUNK_SIZE);
	}
}

/* Returns where the modules' lines start, or 0 if those before them are out of order. */
static size_t index_lines(struct kernel_symbols *kernel)
{
	const char *text = (const char *)kernel->text.data;
	size_t start = 0, own_size = 0;
	bool is_ordered = true;
	for (const char *end; (end = memchr(text + start, '\n', kernel->text.size - start));
	     start = end + 1 - text) {
		struct kernel_symbol symbol = kernel_symbol_parse(text + start);
		if (own_size == start && (end == text || end[-1] != ']')) {
			own_size = end + 1 - text;
			is_ordered &= !kernel->symbols.count ||
			              vector_last(&kernel->symbols)->address <= symbol.address;
		}
		if (symbol.address)
			vector_push(&kernel->symbols, symbol);
	}
	vector_sort_by(&kernel->symbols, address);
	return is_ordered ? own_size : 0;
}

/* The name, with any module and the line end after it; NULL if the symbol is not code. */
static const char *function_name(const char *rest)
{
	return rest[0] == ' ' && rest[1] && strchr("tTwW", rest[1]) && rest[2] == ' ' ? rest + 3 : NULL;
}

static uint64_t find_address(const struct kernel_symbols *kernel, const char *name)
{
	if (kernel->cache.text)
		return kallsyms_cache_address(&kernel->cache, name);
	AUTO_FREE char *ending = xformat("%s\n", name);
	vector_each (symbol, &kernel->symbols)
		if (text_after(function_name(symbol->rest) ?: "", ending))
			return symbol->address;
	return 0;
}

static void read_table(struct kernel_symbols *kernel)
{
	CLEANUP(file_close) struct file table = {0};
	const struct space *space = kernel->space;
	kernel_symbols_free(kernel);
	open_table(kernel, &table);
	if (table.path && table.size > LARGEST_TABLE) {
		warnings_add(space->origin->warnings, "%s: a table of kernel symbols may have at most %d MiB",
		             table.path, LARGEST_TABLE >> 20);
		return;
	}
	if (table.path)
		read_text(&kernel->text, table.fd);
	size_t own_size = table.path ? index_lines(kernel) : 0;
	/* The recording has one symbol's address. Its being 0 here means that addresses are hidden from this
	 * user. */
	bool has_reference = space->kernel_reference_symbol && *space->kernel_reference_symbol &&
	                     space->kernel_reference_address;
	uint64_t address = find_address(kernel, has_reference ? space->kernel_reference_symbol : "_stext");
	kernel->shift = has_reference ? address - space->kernel_reference_address : 0;
	if (!address)
		kernel_symbols_free(kernel);
	else if (own_size && text_equal(table.path, live_table))
		kallsyms_cache_store((const char *)kernel->text.data, own_size);
}

/* Its `rest` is NULL if there is none. */
static struct kernel_symbol find_symbol(const struct kernel_symbols *kernel, uint64_t address)
{
	address += kernel->shift;
	size_t count = vector_count_up_to(&kernel->symbols, address, address);
	struct kernel_symbol symbol = count ? kernel->symbols.items[count - 1] : (struct kernel_symbol){0};
	if (kernel->cache.text)
		symbol = kallsyms_cache_find(&kernel->cache, address);
	return address - symbol.address <= LARGEST_FUNCTION ? symbol : (struct kernel_symbol){0};
}

struct frame kernel_frame(struct kernel_symbols *kernel, uint64_t address, struct intern_table *strings)
{
	struct frame frame = {.runtime = RUNTIME_KERNEL,
	                      .module = intern_string(strings, "[kernel.kallsyms]")};
	if (!kernel->is_read)
		read_table(kernel);
	struct kernel_symbol symbol = find_symbol(kernel, address);
	if (!symbol.rest && kernel->cache.text) {
		read_table(kernel);
		symbol = find_symbol(kernel, address);
	}
	const char *name = symbol.rest ? function_name(symbol.rest) : NULL;
	if (!name)
		return frame;
	size_t length = strcspn(name, "\t\n");
	const char *module = name[length] == '\t' ? name + length + 1 : NULL;
	/* After a reboot the kernel has moved as a whole, but each module on its own. */
	if (module && kernel->shift)
		return frame;
	frame.name = intern(strings, name, length);
	frame.kind = KIND_COMPILED;
	if (module)
		frame.module = intern(strings, module, strcspn(module, "\n"));
	return frame;
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
	kallsyms_cache_close(&kernel->cache);
	vector_free(&kernel->symbols);
	buffer_free(&kernel->text);
}
