#include "convert/record/attach/family.h"

#include <dirent.h>
#include <unistd.h>

static void add_process(struct id_list *family, int32_t pid)
{
	if (pid > 0 && pid != getpid() && !id_list_has(family, pid))
		vector_push(family, pid);
}

void family_add_descendants(struct id_list *family)
{
	for (size_t i = 0; i < family->count; i++) {
		CLEANUP(id_list_free) struct id_list children = proc_children(family->items[i]);
		vector_each (child, &children)
			add_process(family, *child);
	}
}

/* A process outside our pid namespace is listed as 0. */
static void add_members(struct id_list *family, const char *directory)
{
	AUTO_FREE char *path = xformat("%s/cgroup.procs", directory), *text = read_whole_file(path, NULL);
	for (char *rest = text, *line; rest && (line = strtok_r(rest, "\n", &rest));)
		add_process(family, (int32_t)strtol(line, NULL, 10));
	DIR *folder = opendir(directory);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (entry->d_type != DT_DIR || *entry->d_name == '.')
			continue;
		AUTO_FREE char *below = xformat("%s/%s", directory, entry->d_name);
		add_members(family, below);
	}
	closedir(folder);
}

/* A recorder that was started from within the cgroup is in it too. */
void family_add_cgroup(struct id_list *family, const char *directory)
{
	CLEANUP(id_list_free) struct id_list members = {0}, ours = {0};
	add_members(&members, directory);
	vector_push(&ours, getpid());
	family_add_descendants(&ours);
	vector_each (pid, &members)
		if (!id_list_has(&ours, *pid))
			add_process(family, *pid);
}

/* With the first version of cgroups there is a tree for each controller, and one for systemd. */
struct error *cgroup_find(const char *name, char **directory)
{
	static const char *const roots[] = {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/system.slice/",
	                                    "/sys/fs/cgroup/systemd/",
	                                    "/sys/fs/cgroup/systemd/system.slice/"};
	for (size_t i = 0; *name && i < ARRAY_SIZE(roots); i++) {
		AUTO_FREE char *place = xformat("%s%s", roots[i], name),
			       *members = xformat("%s/cgroup.procs", place);
		if (!access(members, R_OK) && (*directory = realpath(place, NULL)))
			return NULL;
	}
	return error_with_remedy(
		error_new(NULL, "there is no cgroup %s", name),
		"name a running unit such as shop.service, or a path as in /proc/PID/cgroup");
}
