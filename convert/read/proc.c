#include "convert/read/proc.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "common/base/text.h"
#include "convert/read/mapping_names.h"

char *proc_read(int32_t pid, const char *name, size_t *size)
{
	AUTO_FREE char *path = xformat("/proc/%d/%s", pid, name);
	return read_whole_file(path, size);
}

static void parse_groups(char *at, struct proc_status *status)
{
	for (char *end; status->group_count < PROC_MOST_GROUPS; at = end) {
		gid_t group = strtoul(at, &end, 10);
		if (end == at)
			return;
		status->groups[status->group_count++] = group;
	}
}

static void parse_status_line(const char *key, char *value, struct proc_status *status)
{
	const char *second = strchrnul(value, '\t'), *last = strrchr(value, '\t') ?: value;
	if (text_equal(key, "Name:"))
		snprintf(status->name, sizeof(status->name), "%s", value);
	else if (text_equal(key, "State:"))
		status->state = *value;
	else if (text_equal(key, "Tgid:"))
		status->pid = (int32_t)strtol(value, NULL, 10);
	else if (text_equal(key, "TracerPid:"))
		status->tracer = (int32_t)strtol(value, NULL, 10);
	else if (text_equal(key, "NSpid:"))
		status->own_pid = (int32_t)strtol(last, NULL, 10);
	else if (text_equal(key, "Uid:"))
		status->uid = strtoul(second, NULL, 10);
	else if (text_equal(key, "Gid:"))
		status->gid = strtoul(second, NULL, 10);
	else if (text_equal(key, "Groups:"))
		parse_groups(value, status);
	else if (text_equal(key, "SigCgt:"))
		status->caught_signals = strtoull(value, NULL, 16);
	else if (text_equal(key, "VmLib:"))
		status->library_size = strtoull(value, NULL, 10);
	else if (text_equal(key, "Seccomp:"))
		status->seccomp_mode = strtoul(value, NULL, 10);
	else if (text_equal(key, "voluntary_ctxt_switches:"))
		status->blocks = strtoull(value, NULL, 10);
	else if (text_equal(key, "nonvoluntary_ctxt_switches:"))
		status->preemptions = strtoull(value, NULL, 10);
}

bool proc_read_status(int32_t id, struct proc_status *status)
{
	AUTO_FREE char *text = proc_read(id, "status", NULL);
	*status = (struct proc_status){.own_pid = id};
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *key = strsep(&line, "\t");
		if (line)
			parse_status_line(key, line, status);
	}
	return status->pid;
}

bool proc_is_alive(int32_t pid)
{
	struct proc_status status;
	if (!proc_read_status(pid, &status))
		return false;
	if (status.state != 'Z' && status.state != 'X')
		return true;
	/* The first thread may end before the others. */
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	return threads.count > 1;
}

size_t proc_copy_memory(int32_t id, uint64_t address, void *target, size_t size)
{
	ssize_t copied = process_vm_readv(id, &(struct iovec){target, size}, 1,
	                                  &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
	return MAX(copied, 0);
}

struct id_list proc_threads(int32_t pid)
{
	struct id_list threads = {0};
	AUTO_FREE char *path = xformat("/proc/%d/task", pid);
	DIR *folder = opendir(path);
	if (!folder)
		return threads;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (*entry->d_name != '.')
			vector_push(&threads, (int32_t)strtol(entry->d_name, NULL, 10));
	closedir(folder);
	return threads;
}

struct id_list proc_children(int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	struct id_list children = {0};
	vector_each (tid, &threads) {
		AUTO_FREE char *name = xformat("task/%d/children", *tid);
		AUTO_FREE char *text = proc_read(pid, name, NULL);
		long child;
		for (char *at = text; at && (child = strtol(at, &at, 10));)
			vector_push(&children, (int32_t)child);
	}
	return children;
}

bool id_list_has(const struct id_list *list, int32_t wanted)
{
	vector_each (id, list)
		if (*id == wanted)
			return true;
	return false;
}

void id_list_free(struct id_list *list)
{
	vector_free(list);
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static struct mapped_region parse_mapping(int32_t pid, char *at)
{
	struct mapped_region mapping = {.pid = pid, .start = strtoull(at, &at, 16)};
	mapping.size = strtoull(at + 1, &at, 16) - mapping.start;
	mapping.writable = at[2] == 'w';
	mapping.executable = at[3] == 'x';
	mapping.shared = at[4] == 's';
	mapping.file_offset = strtoull(at + strlen(" rwxp"), &at, 16);
	mapping.major = strtoul(at, &at, 16);
	mapping.minor = strtoul(at + 1, &at, 16);
	mapping.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	mapping.path = *at ? at : ANONYMOUS_MAPPING;
	return mapping;
}

struct proc_mappings proc_mappings(int32_t pid)
{
	struct proc_mappings mappings = {.text = proc_read(pid, "maps", NULL)};
	for (char *rest = mappings.text, *line; (line = strsep(&rest, "\n")) && rest;)
		vector_push(&mappings, parse_mapping(pid, line));
	return mappings;
}

void proc_mappings_free(struct proc_mappings *mappings)
{
	vector_free(mappings);
	free(mappings->text);
}

char *proc_mapped_file_path(const struct mapped_region *mapping)
{
	return xformat("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid, mapping->start,
	               mapping->start + mapping->size);
}

bool proc_is_in_other_namespace(int32_t pid, const char *kind)
{
	AUTO_FREE char *their_path = xformat("/proc/%d/ns/%s", pid, kind),
		       *our_path = xformat("/proc/self/ns/%s", kind);
	struct stat theirs, ours;
	return !stat(their_path, &theirs) && !stat(our_path, &ours) && theirs.st_ino != ours.st_ino;
}

long proc_setting(const char *name, long otherwise)
{
	AUTO_FREE char *path = xformat("/proc/sys/%s", name), *text = read_whole_file(path, NULL);
	return text && *text ? strtol(text, NULL, 10) : otherwise;
}
