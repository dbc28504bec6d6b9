#include "convert/record/target.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/control/message.h"

bool target_open(struct target *target, int32_t pid)
{
	AUTO_FREE char *root = xformat("/proc/%d/root", pid);
	bool exists = proc_read_status(pid, &target->status);
	if (!exists)
		target->status =
			(struct proc_status){.pid = pid, .own_pid = pid, .uid = geteuid(), .gid = getegid()};
	target->pid = target->status.pid;
	target->root = open(root, O_PATH | O_CLOEXEC);
	if (target->root < 0)
		target->root = open("/", O_PATH | O_CLOEXEC);
	return exists;
}

void target_close(struct target *target)
{
	close_indirect(&target->root);
}

struct acting start_acting(const struct target *target)
{
	const struct proc_status *status = &target->status;
	struct acting acting = {.changed = !geteuid() && status->uid, .gid = getegid()};
	if (!acting.changed)
		return acting;
	acting.group_count = getgroups(PROC_MOST_GROUPS, acting.groups);
	setgroups(status->group_count, status->groups);
	/* A root that may not change its user has no powers over that user's processes either. */
	(void)!setegid(status->gid);
	(void)!seteuid(status->uid);
	return acting;
}

void stop_acting(const struct acting *acting)
{
	int saved_errno = errno;
	if (acting->changed && !seteuid(0) && !setegid(acting->gid))
		setgroups(MAX(acting->group_count, 0), acting->groups);
	errno = saved_errno;
}

static int open_in_root(const struct target *target, const char *path, int flags, uint64_t restriction)
{
	ACT_AS(target);
	struct open_how how = {.flags = flags | O_CLOEXEC,
	                       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS | restriction};
	int fd = (int)syscall(SYS_openat2, target->root, path, &how, sizeof(how));
	/* Before Linux 5.6 an absolute link cannot be kept inside the root, so a last one is not followed. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM))
		return openat(target->root, path[1] ? path + 1 : ".", flags | O_CLOEXEC | O_NOFOLLOW);
	return fd;
}

int target_open_path(const struct target *target, const char *path, int flags)
{
	return open_in_root(target, path, flags, 0);
}

/* A process that is gone may have been anyone's, and one that is root's may have come from anyone's by su. */
static bool seems_to_be_root(const struct target *target)
{
	return !geteuid() && !target->status.uid;
}

int target_reopen(const struct target *target, int place)
{
	struct stat status;
	if (place < 0 || fstat(place, &status) || !S_ISREG(status.st_mode))
		return -1;
	if (seems_to_be_root(target) && (status.st_mode & (S_IROTH | S_IXOTH)) == S_IXOTH)
		return -1;
	AUTO_FREE char *same = xformat("/proc/self/fd/%d", place);
	ACT_AS(target);
	return open(same, O_RDONLY | O_CLOEXEC);
}

int target_open_file(const struct target *target, const char *path)
{
	enum { NOBODY = 65534 };
	/* Merely opening a device or a pipe can have effects. */
	AUTO_CLOSE int place =
		open_in_root(target, path, O_PATH, seems_to_be_root(target) ? RESOLVE_NO_SYMLINKS : 0);
	if (place >= 0 || errno != ELOOP || !seems_to_be_root(target))
		return target_reopen(target, place);
	/* Through a link, root takes only what anyone may read. */
	struct target anyone = {target->pid, {.uid = NOBODY, .gid = NOBODY}, target->root};
	place = target_open_path(&anyone, path, O_PATH);
	return target_reopen(&anyone, place);
}

static bool enter_namespace(int32_t pid, const char *kind)
{
	AUTO_FREE char *path = xformat("/proc/%d/ns/%s", pid, kind);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return !setns(fd, 0);
}

/* Runs in a child, since there is no way back out of a user namespace. */
static void send_socket_from_inside(int32_t pid, int domain, int type, int channel)
{
	bool inside =
		enter_namespace(pid, "net") || (enter_namespace(pid, "user") && enter_namespace(pid, "net"));
	struct control_files files = {1, {inside ? socket(domain, type, 0) : -1}};
	control_send(channel, &(struct control_message){0}, &files);
}

int target_socket(const struct target *target, int domain, int type)
{
	int ends[2];
	if (!proc_is_in_other_namespace(target->pid, "net"))
		return socket(domain, type | SOCK_CLOEXEC, 0);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -1;
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t child = fork();
	if (!child) {
		send_socket_from_inside(target->pid, domain, type, theirs);
		_exit(0);
	}
	if (child < 0)
		return -1;
	waitpid(child, NULL, 0);
	struct control_message message;
	struct control_files files;
	if (control_receive(ours, &message, &files, 0) && files.count)
		return files.fds[0];
	errno = EPERM;
	return -1;
}

char *target_link(const struct target *target, const char *name)
{
	AUTO_FREE char *path = xformat("/proc/%d/%s", target->pid, name);
	char text[PATH_MAX];
	ssize_t length = readlink(path, text, sizeof(text));
	return xmemdup(text, MAX(length, 0));
}
