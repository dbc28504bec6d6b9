#include "convert/symbol/kallsyms_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool kallsyms_cache_open(struct file *table)
{
	AUTO_FREE char *path = cache_path();
	char running[BOOT_ID_SIZE], stored[BOOT_ID_SIZE];
	error_free(file_open(table, path));
	if (table->path && read_boot_id(running) &&
	    read(table->fd, stored, sizeof(stored)) == sizeof(stored) &&
	    !memcmp(running, stored, sizeof(stored)))
		return true;
	file_close(table);
	return false;
}

/* The file is private, since kernel addresses are. */
void kallsyms_cache_store(const char *lines, size_t size)
{
	AUTO_FREE char *path = cache_path(), *folder = path_folder(path),
		       *temporary = xformat("%s-XXXXXX", path), *text = xmemdup(lines, size);
	char id[BOOT_ID_SIZE];
	for (char *end = text; (end = memchr(end, '\0', text + size - end));)
		*end = '\n';
	mkdir(folder, S_IRWXU);
	int fd = read_boot_id(id) ? mkostemp(temporary, O_CLOEXEC) : -1;
	if (fd < 0)
		return;
	bool written = write_fully(fd, id, sizeof(id)) && write_fully(fd, text, size);
	if (close(fd) || !written || rename(temporary, path))
		unlink(temporary);
}
