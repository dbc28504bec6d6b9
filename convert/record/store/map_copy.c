#include "convert/record/store/map_copy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "convert/read/jit/map_times.h"

enum { CHUNK_SIZE = 1 << 16 };

/* A pid may come round again, and its lines then follow the earlier ones. */
static int open_for_appending(const struct folder *folder, int32_t pid, const char *suffix)
{
	AUTO_FREE char *name = xformat("perf-%d.map%s", pid, suffix);
	return openat(folder->fd, name, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

static void read_tail(int source, uint64_t end, char tail[sizeof((struct map_copy){0}.tail)])
{
	size_t room = sizeof((struct map_copy){0}.tail), size = MIN(end, room);
	memset(tail, 0, room);
	(void)!pread(source, tail, size, (off_t)(end - size));
}

static void copy_growth(struct map_copy *map, int source, uint64_t size, const struct folder *folder,
                        int32_t pid)
{
	char chunk[CHUNK_SIZE];
	AUTO_CLOSE int copy = open_for_appending(folder, pid, ""),
		       times = open_for_appending(folder, pid, MAP_TIMES_SUFFIX);
	dprintf(times, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", (uint64_t)lseek(copy, 0, SEEK_END),
	        map->last_look, clock_now());
	for (ssize_t count; map->source_size < size; map->source_size += count) {
		count = pread(source, chunk, MIN(sizeof(chunk), size - map->source_size),
		              (off_t)map->source_size);
		if (count <= 0 || !write_fully(copy, chunk, count))
			break;
	}
	read_tail(source, map->source_size, map->tail);
}

static void take_look(struct map_copy *map, const struct target *target, const struct folder *folder)
{
	AUTO_FREE char *path = xformat("/tmp/perf-%d.map", target->status.own_pid);
	AUTO_CLOSE int source = target_open_file(target, path);
	struct stat status;
	char tail[sizeof(map->tail)];
	/* Anyone can put a file of that name into /tmp. */
	if (source < 0 || fstat(source, &status) || (status.st_uid != target->status.uid && status.st_uid))
		return;
	map->is_found = true;
	read_tail(source, map->source_size, tail);
	if (memcmp(tail, map->tail, sizeof(tail)) != 0) {
		AUTO_CLOSE int copy = open_for_appending(folder, target->pid, "");
		write_fully(copy, "\n", 1);
		map->source_size = 0;
		memset(map->tail, 0, sizeof(map->tail));
	}
	/* Text has no holes, and a copy of one would take room that the original does not. */
	off_t end = lseek(source, (off_t)map->source_size, SEEK_HOLE);
	if (end > (off_t)map->source_size)
		copy_growth(map, source, end, folder, target->pid);
}

void map_copy_update(struct map_copy *map, const struct target *target, const struct folder *folder)
{
	uint64_t now = clock_now();
	take_look(map, target, folder);
	map->last_look = now;
}
