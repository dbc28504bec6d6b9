#include "convert/symbol/kallsyms_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "convert/io/file.h"

enum { BOOT_ID_SIZE = 37 }; /* with its line end */

static char *cache_path(void)
{
	const char *chosen = getenv("XDG_CACHE_HOME");
	return xformat("%s%s/jitstack-kallsyms", chosen ?: getenv("HOME") ?: "/nonexistent", chosen ? "" : "/.cache");
}

static bool read_boot_id(char id[BOOT_ID_SIZE])
{
	CLEANUP(file_close) struct file file;
	error_free(file_open(&file, "/proc/sys/kernel/random/boot_id"));
	return file.path && file_read_at(&file, 0, id, BOOT_ID_SIZE);
}

/* There are over 100,000 lines, too many for strtoull's care. */
struct kernel_symbol kernel_symbol_parse(const char *line)
{
	struct kernel_symbol symbol = {0, line};
	for (char digit; (digit = *symbol.rest) > ' '; symbol.rest++)
		symbol.address = symbol.address << 4 | ((digit & 0xf) + (digit > '9' ? 9 : 0));
	return symbol;
}

/* The file is only ever replaced, so the mapping stays whole. */
bool kallsyms_cache_open(struct kallsyms_cache *cache)
{
	AUTO_FREE char *path = cache_path();
	CLEANUP(file_close) struct file file;
	char running[BOOT_ID_SIZE];
	error_free(file_open(&file, path));
	if (!file.path || file.size <= BOOT_ID_SIZE || !read_boot_id(running))
		return false;
	const char *text = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE, file.fd, 0);
	if (text == MAP_FAILED)
		return false;
	*cache = (struct kallsyms_cache){text, file.size};
	if (memcmp(text, running, BOOT_ID_SIZE) != 0 || text[file.size - 1] != '\n')
		kallsyms_cache_close(cache);
	return cache->text;
}

/* The line of the boot's id comes before all others. */
static struct kernel_symbol symbol_around(const struct kallsyms_cache *cache, size_t offset)
{
	return kernel_symbol_parse((const char *)memrchr(cache->text, '\n', offset) + 1);
}

struct kernel_symbol kallsyms_cache_find(const struct kallsyms_cache *cache, uint64_t address)
{
	size_t low = BOOT_ID_SIZE, high = cache->size;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (symbol_around(cache, middle).address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low > BOOT_ID_SIZE && low < cache->size ? symbol_around(cache, low - 1)
	                                               : (struct kernel_symbol){0};
}

uint64_t kallsyms_cache_address(const struct kallsyms_cache *cache, const char *name)
{
	AUTO_FREE char *ending = xformat(" %s\n", name);
	const char *found =
		memmem(cache->text + BOOT_ID_SIZE, cache->size - BOOT_ID_SIZE, ending, strlen(ending));
	return found ? symbol_around(cache, found - cache->text).address : 0;
}

void kallsyms_cache_close(struct kallsyms_cache *cache)
{
	if (cache->text)
		munmap((void *)cache->text, cache->size);
	*cache = (struct kallsyms_cache){0};
}

/* The file is private, since kernel addresses are. */
void kallsyms_cache_store(const char *lines, size_t size)
{
	AUTO_FREE char *path = cache_path(), *folder = path_folder(path),
		       *temporary = xformat("%s-XXXXXX", path);
	char id[BOOT_ID_SIZE];
	mkdir(folder, S_IRWXU);
	int fd = read_boot_id(id) ? mkostemp(temporary, O_CLOEXEC) : -1;
	if (fd < 0)
		return;
	bool written = write_fully(fd, id, sizeof(id)) && write_fully(fd, lines, size);
	if (close(fd) || !written || rename(temporary, path))
		unlink(temporary);
}
