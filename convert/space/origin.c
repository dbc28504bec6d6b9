#include "convert/space/origin.h"

#include <stdio.h>

#include <sys/utsname.h>

#include "common/base/buffer.h"
#include "common/base/text.h"
#include "convert/read/proc.h"

void path_list_add(struct path_list *list, char *path)
{
	vector_each (known, list) {
		if (text_equal(*known, path)) {
			free(path);
			return;
		}
	}
	vector_push(list, path);
}

void path_list_free(struct path_list *list)
{
	vector_each (path, list)
		free(*path);
	vector_free(list);
}

char *path_list_join(const struct path_list *list)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	vector_each (path, list) {
		buffer_put_text(&text, text.size ? ", " : "");
		buffer_put_text(&text, *path);
	}
	return xstrdup(buffer_string(&text));
}

/* A recording that was cut short does not say where it was made. That is most likely where it is read. */
static bool agrees(const char *theirs, const char *ours)
{
	return !theirs || !*theirs || text_equal(theirs, ours);
}

bool origin_is_this_host(const struct origin *origin)
{
	struct utsname host;
	return !uname(&host) && agrees(origin->provenance->host_name, host.nodename);
}

bool origin_is_this_kernel(const struct origin *origin)
{
	struct utsname host;
	return !uname(&host) && agrees(origin->provenance->kernel_release, host.release) &&
	       agrees(origin->provenance->machine, host.machine);
}

bool origin_has_monotonic_clock(const struct origin *origin)
{
	return !origin->provenance->has_other_clock;
}

void origin_add_views(const struct origin *origin, int32_t pid, const char *path, struct path_list *list)
{
	if (origin->search->symfs)
		path_list_add(list, xformat("%s%s", origin->search->symfs, path));
	if (proc_is_in_other_namespace(pid, "mnt") && origin_is_this_host(origin))
		path_list_add(list, xformat("/proc/%d/root%s", pid, path));
	path_list_add(list, xstrdup(path));
}

char *build_id_path(const char *root, const struct build_id *id, const char *suffix)
{
	char hex[2 * BUILD_ID_MOST_BYTES + 1] = "00";
	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	return xformat("%s/.build-id/%.2s/%s%s", root, hex, hex + 2, suffix);
}

char *build_id_cache_path(const struct build_id *id, const char *name)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	AUTO_FREE char *root = chosen ? xstrdup(chosen) : xformat("%s/.debug", getenv("HOME") ?: "");
	AUTO_FREE char *suffix = xformat("/%s", name);
	return build_id_path(root, id, suffix);
}
