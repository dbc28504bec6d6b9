#include "convert/read/jit/map_times.h"

#include "convert/io/file.h"

enum { MOST_MEBIBYTES = 512 };

struct error *map_times_read(struct map_times *times, const char *map_path)
{
	AUTO_FREE char *path = xformat("%s" MAP_TIMES_SUFFIX, map_path);
	AUTO_FREE char *text = NULL;
	size_t size;
	struct error *error = is_regular_file(path) ? file_read_text(path, "a perf map's times",
	                                                             MOST_MEBIBYTES, &text, &size)
	                                            : NULL;
	struct map_growth last = {0}, next;
	size_t count = 0;
	for (char *at = text; at; last = next) {
		next.start = strtoull(at, &at, 10);
		next.after = strtoull(at, &at, 10);
		next.by = strtoull(at, &at, 10);
		if (!next.by || !*at || next.start < last.start || next.after < last.after)
			break;
		if (++count > times->count)
			vector_push(times, next);
	}
	return error;
}

const struct map_growth *map_times_find(const struct map_times *times, uint64_t offset)
{
	size_t count = vector_count_up_to(times, start, offset);
	return &times->items[count ? count - 1 : 0];
}
