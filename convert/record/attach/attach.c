#include "convert/record/attach/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/control/message.h"
#include "convert/record/agents/agents.h"
#include "convert/record/attach/listeners.h"
#include "convert/record/attach/stream.h"
#include "convert/record/attach/traits.h"
#include "convert/record/outside/outside_agent.h"
#include "convert/record/store/copying.h"

struct error *attach_open_target(struct target *target, int32_t pid)
{
	AUTO_FREE char *path = xformat("/proc/%d/maps", pid);
	if (!target_open(target, pid) || !proc_is_alive(pid))
		return error_new(NULL, "there is no process %d", pid);
	AUTO_CLOSE int maps = open(path, O_RDONLY | O_CLOEXEC);
	if (maps < 0)
		return error_with_remedy(
			error_new(NULL, "process %d, of user %u, is not ours to profile", pid,
		                  target->status.uid),
			"run jitstack as that user or as root; in a container root needs CAP_SYS_PTRACE");
	if (target->status.state == 'T' || target->status.state == 't')
		return error_with_remedy(error_new(NULL, "process %d is stopped", pid),
		                         "let it continue first");
	return NULL;
}

struct error *attach_connect(const struct target *target, int *connection)
{
	AUTO_FREE char *name = unix_listener_of(target->pid, "@" CONTROL_AGENT_PREFIX);
	AUTO_CLOSE int socket = name ? target_socket(target, AF_UNIX, SOCK_SEQPACKET) : -1;
	struct sockaddr_un address;
	*connection = -1;
	if (!name)
		return NULL;
	/* In a user namespace, the agent would not know our root for root. */
	ACT_AS(target);
	if (socket < 0 ||
	    !stream_connect(socket, (struct sockaddr *)&address, control_address(&address, name + 1)))
		return error_from_errno(NULL, "cannot reach its agent");
	*connection = fd_take(&socket);
	return NULL;
}

static bool sees_same_file(const struct target *target, const char *path)
{
	AUTO_CLOSE int file = target_open_file(target, path);
	struct stat theirs, ours;
	return file >= 0 && !fstat(file, &theirs) && !stat(path, &ours) && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

static bool copy_into(const struct target *target, const struct file *library, const char *folder,
                      struct library_copy *copy)
{
	AUTO_CLOSE int place = target_open_path(target, folder, O_PATH | O_DIRECTORY);
	struct statvfs mount;
	if (place < 0 || fstatvfs(place, &mount) || (mount.f_flag & ST_NOEXEC))
		return false;
	ACT_AS(target);
	AUTO_CLOSE int file =
		openat(place, copy->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IXUSR);
	if (file >= 0 && copy_range(library->fd, file, 0, library->size)) {
		copy->folder = fd_take(&place);
		return true;
	}
	if (file >= 0)
		unlinkat(place, copy->name, 0);
	return false;
}

/* Replaces `path` with one by which the process can read the same library. */
static struct error *make_visible(const struct target *target, const struct agent *agent, char **path,
                                  struct library_copy *copy)
{
	AUTO_FREE char *own_folder = target_link(target, "cwd");
	const char *const folders[] = {"/tmp", "/var/tmp", "/dev/shm", own_folder};
	CLEANUP(file_close) struct file library = {0};
	if (sees_same_file(target, *path))
		return NULL;
	struct error *error = file_open(&library, *path);
	if (error)
		return error;
	copy->name = xformat(".%" PRIx64 "-%s", hash_word(clock_now()), agent->file);
	for (size_t i = 0; i < ARRAY_SIZE(folders) && *folders[i]; i++) {
		if (copy_into(target, &library, folders[i], copy)) {
			free(*path);
			*path = xformat("%s/%s", folders[i], copy->name);
			return NULL;
		}
	}
	return error_with_remedy(
		error_new(NULL, "it cannot read %s, and has no writable folder that allows code", *path),
		"mount the agent into its container at that same path");
}

static struct error *load_and_connect(const struct target *target, const struct agent *agent, int *connection,
                                      struct library_copy *copy)
{
	AUTO_FREE char *path = NULL;
	struct error *error = (target_uses_musl(target) ? agent_find_for_musl : agent_find)(agent, &path)
	                              ?: make_visible(target, agent, &path, copy);
	error = error ?: agent->inject(target, path) ?: attach_connect(target, connection);
	return error || *connection >= 0
	               ? error
	               : error_new(NULL, "its agent does not listen; it may be an older one");
}

static struct error *read_from_outside(const struct target *target, struct error *refusal,
                                       struct attachment *attachment)
{
	AUTO_FREE char *why = refusal ? error_into_text(refusal) : NULL;
	struct error *error = outside_agent_start(target->pid, &attachment->connection);
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	if (text)
		return why ? error_new(NULL, "%s; nor can it be read from outside: %s", why, text)
		           : error_new(NULL, "it cannot be read from outside: %s", text);
	attachment->refusal = why ? xstrdup(why) : NULL;
	return NULL;
}

struct error *attach_get_agent(const struct target *target, bool is_last_attempt,
                               struct attachment *attachment)
{
	struct error *error = attach_connect(target, &attachment->connection);
	const struct agent *agent = error || attachment->connection >= 0 ? NULL : agent_for_process(target);
	if (!agent)
		return error;
	if (!agent->inject)
		return read_from_outside(target, NULL, attachment);
	error = load_and_connect(target, agent, &attachment->connection, &attachment->copy);
	return error && is_last_attempt ? read_from_outside(target, error, attachment) : error;
}

void attachment_close(struct attachment *attachment)
{
	struct library_copy *copy = &attachment->copy;
	if (copy->folder >= 0)
		unlinkat(copy->folder, copy->name, 0);
	close_indirect(&copy->folder);
	close_indirect(&attachment->connection);
	free(copy->name);
	free(attachment->refusal);
}
