#include "convert/record/store/jit_watch.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/read/mapping_names.h"
#include "convert/record/store/copying.h"
#include "convert/record/store/map_copy.h"

/* Held open, since a container's files vanish with it, unless descriptors are scarce. */
struct held_file {
	int fd;
	char *path, *name;
};

struct watched_process {
	struct target target; /* processes that see the same files share its root */
	uint64_t mounts, root_device, root_inode;
	char *own_folder;
	struct map_copy map;
	VECTOR(struct held_file) files;
};

static struct watched_process *find(struct jit_watch *watch, int32_t pid)
{
	vector_each (process, &watch->processes)
		if (process->target.pid == pid)
			return process;
	return NULL;
}

static struct watched_process *find_with_same_root(struct jit_watch *watch,
                                                   const struct watched_process *process)
{
	vector_each (other, &watch->processes)
		if (other != process && other->mounts == process->mounts &&
		    other->root_device == process->root_device && other->root_inode == process->root_inode)
			return other;
	return NULL;
}

/* A server may have more workers than we may have descriptors. */
static void share_root(struct jit_watch *watch, struct watched_process *process)
{
	AUTO_FREE char *path = xformat("/proc/%d/ns/mnt", process->target.pid);
	struct stat mounts = {0}, root = {0};
	stat(path, &mounts);
	fstat(process->target.root, &root);
	process->mounts = mounts.st_ino;
	process->root_device = root.st_dev;
	process->root_inode = root.st_ino;
	const struct watched_process *other = find_with_same_root(watch, process);
	if (other) {
		target_close(&process->target);
		process->target.root = other->target.root;
	}
}

static struct watched_process *find_or_add(struct jit_watch *watch, int32_t pid)
{
	struct watched_process *process = find(watch, pid);
	if (process)
		return process;
	vector_push(&watch->processes, (struct watched_process){0});
	process = vector_last(&watch->processes);
	target_open(&process->target, pid);
	share_root(watch, process);
	process->own_folder = target_link(&process->target, "cwd");
	return process;
}

/* `name` is what the dump is called in the recording. */
static void hold_dump(struct watched_process *process, const char *path, const char *name)
{
	static const char *const suffixes[] = {".dump", ".journal"};
	const size_t cut = strlen(suffixes[0]);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && text_ends_with(path, suffixes[0]); i++) {
		AUTO_FREE char *sibling = xformat("%.*s%s", (int)(strlen(path) - cut), path, suffixes[i]);
		int fd = target_open_file(&process->target, sibling);
		if (fd < 0)
			continue;
		if (descriptor_is_scarce(fd))
			close_indirect(&fd);
		vector_push(&process->files, (struct held_file){fd, xstrdup(sibling),
		                                                xformat("%.*s%s", (int)(strlen(name) - cut),
		                                                        name, suffixes[i])});
	}
}

static void hold_unmarked_dump(struct watched_process *process)
{
	const char *const folders[] = {process->own_folder, "/tmp"};
	AUTO_FREE char *name = xformat("jit-%d.dump", process->target.pid);
	for (size_t i = 0; i < ARRAY_SIZE(folders) && !process->files.count; i++) {
		AUTO_FREE char *path = xformat("%s/jit-%d.dump", folders[i], process->target.status.own_pid);
		hold_dump(process, path, name);
	}
}

void jit_watch_note_mapping(struct jit_watch *watch, const struct mapped_region *mapping)
{
	if (is_dump_marker(mapping->path))
		hold_dump(find_or_add(watch, mapping->pid), mapping->path, path_last_part(mapping->path));
	else if (is_anonymous(mapping->path) || is_scratch_file(mapping->path))
		find_or_add(watch, mapping->pid);
}

void jit_watch_note_fork(struct jit_watch *watch, int32_t parent, int32_t child)
{
	if (find(watch, parent))
		find_or_add(watch, child);
}

void jit_watch_note_agent(struct jit_watch *watch, int32_t pid)
{
	int_map_set(&watch->served, pid, true);
}

/* A name that is taken is of the same file, mapped twice, or of one that the converter will find in place. */
static void copy_file(struct jit_watch *watch, const struct held_file *file)
{
	if (!faccessat(watch->agents_folder->fd, file->name, F_OK, 0))
		return;
	AUTO_CLOSE int copy = folder_create_file(watch->folder, file->name);
	struct stat status;
	if ((copy < 0 && errno == EEXIST) ||
	    (copy >= 0 && !fstat(file->fd, &status) && copy_with_holes(file->fd, copy, status.st_size)))
		return;
	warnings_add(watch->warnings, "cannot copy %s into the recording: %s", file->name, strerror(errno));
	unlinkat(watch->folder->fd, file->name, 0);
}

static void let_go(struct jit_watch *watch, struct watched_process *process)
{
	if (!int_map_get(&watch->served, process->target.pid))
		hold_unmarked_dump(process);
	int_map_set(&watch->served, process->target.pid, 0);
	vector_each (file, &process->files) {
		if (file->fd < 0)
			file->fd = target_open_file(&process->target, file->path);
		copy_file(watch, file);
		close_indirect(&file->fd);
		free(file->path);
		free(file->name);
	}
	vector_free(&process->files);
	if (!find_with_same_root(watch, process))
		target_close(&process->target);
	free(process->own_folder);
	*process = watch->processes.items[--watch->processes.count];
}

void jit_watch_update(struct jit_watch *watch)
{
	watch->has_maps = false;
	for (size_t i = watch->processes.count; i--;) {
		struct watched_process *process = &watch->processes.items[i];
		bool is_gone = kill(process->target.pid, 0) && errno == ESRCH;
		if (!int_map_get(&watch->served, process->target.pid))
			map_copy_update(&process->map, &process->target, watch->folder);
		watch->has_maps |= process->map.is_found;
		if (is_gone)
			let_go(watch, process);
	}
}

void jit_watch_finish(struct jit_watch *watch)
{
	jit_watch_update(watch);
	while (watch->processes.count)
		let_go(watch, watch->processes.items);
	vector_free(&watch->processes);
	int_map_free(&watch->served);
}
