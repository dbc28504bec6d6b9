#include "convert/read/perf/perf_parts.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "convert/io/file.h"

#define PART_PREFIX "part-"

char *part_name(unsigned number)
{
	return xformat(PART_PREFIX "%08u", number);
}

char *part_path(const char *folder, unsigned number)
{
	AUTO_FREE char *name = part_name(number);
	return xformat("%s/%s", folder, name);
}

static unsigned find_latest(const char *folder)
{
	DIR *entries = opendir(folder);
	unsigned latest = 0;
	if (!entries)
		return 0;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		unsigned number = strtoul(text_after(entry->d_name, PART_PREFIX) ?: "", NULL, 10);
		latest = MAX(latest, number);
	}
	closedir(entries);
	return latest;
}

/* A part that is being deleted is locked already, and loses its perf.data first. */
static bool hold(struct perf_parts *parts, const char *folder, unsigned number)
{
	AUTO_FREE char *path = part_path(folder, number);
	AUTO_CLOSE int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	flock(lock, LOCK_SH | LOCK_NB);
	if (fstatat(lock, "perf.data", &status, 0) || !S_ISREG(status.st_mode) || !status.st_size)
		return false;
	vector_push(parts, (struct perf_part){xstrdup(path), fd_take(&lock), status.st_size});
	return true;
}

/* The latest may have no file yet. */
struct perf_parts perf_parts_hold(const char *folder)
{
	struct perf_parts parts = {0};
	unsigned latest = find_latest(folder);
	for (unsigned number = latest; number && (hold(&parts, folder, number) || number == latest);)
		number--;
	for (size_t i = 0; i < parts.count / 2; i++) {
		struct perf_part newer = parts.items[i];
		parts.items[i] = parts.items[parts.count - 1 - i];
		parts.items[parts.count - 1 - i] = newer;
	}
	return parts;
}

void perf_parts_free(struct perf_parts *parts)
{
	vector_each (part, parts) {
		free(part->path);
		close_indirect(&part->lock);
	}
	vector_free(parts);
}
