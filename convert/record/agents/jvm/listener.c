#include "convert/record/agents/jvm/listener.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/message.h"
#include "convert/record/agents/jvm/consent.h"
#include "convert/record/attach/guardian.h"
#include "convert/record/attach/listeners.h"
#include "convert/record/attach/stream.h"
#include "convert/record/attach/traits.h"

#define SOCKET_PREFIX "/tmp/.java_pid"

/* A JVM in a long pause looks for the trigger only afterwards, so that stays longer than the user waits. */
enum { STARTUP_SECONDS = 3, TRIGGER_SECONDS = 60 };

static const char did_not_start[] = "the JVM did not start its attach listener";

static int open_socket_file(const struct target *target)
{
	AUTO_FREE char *path = xformat(SOCKET_PREFIX "%d", target->status.own_pid);
	return target_open_path(target, path, O_PATH);
}

/* Its inode is 0 if there is none. */
static struct stat socket_file(const struct target *target)
{
	AUTO_CLOSE int place = open_socket_file(target);
	struct stat status;
	return place >= 0 && !fstat(place, &status) ? status : (struct stat){0};
}

/* -1 unless it is this very process that listens. The JVM accepts only its own user. */
static int connect_to_listener(const struct target *target)
{
	AUTO_CLOSE int place = open_socket_file(target);
	AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = {AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", place);
	ACT_AS(target);
	return place >= 0 && stream_connect(connection, (struct sockaddr *)&address, sizeof(address)) &&
	                       control_peer(connection).pid == target->pid
	               ? fd_take(&connection)
	               : -1;
}

static bool has_listener(const struct target *target)
{
	AUTO_FREE char *name = unix_listener_of(target->pid, SOCKET_PREFIX);
	return name;
}

static bool is_listening(const struct target *target)
{
	return socket_file(target).st_ino && has_listener(target);
}

static bool has_thread_named(const struct target *target, const char *name)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(target->pid);
	struct proc_status status;
	vector_each (tid, &threads)
		if (proc_read_status(*tid, &status) && text_equal(status.name, name))
			return true;
	return false;
}

/* A program that embeds a JVM may take SIGQUIT as its own order to quit, and a JVM that is starting drops it.
 * JDK 8, which has no libjimage, does not name its threads, so there only the JDK's own launcher is trusted.
 */
static bool is_sigquit_the_jvms(const struct target *target)
{
	struct proc_status status;
	return proc_read_status(target->pid, &status) && (status.caught_signals >> (SIGQUIT - 1) & 1) &&
	       (has_thread_named(target, "Signal Dispatch") ||
	        (target_has_library(target, "libjli.so*") && !target_has_library(target, "libjimage.so*")));
}

/* The JVM makes its socket under another name, and renames it. */
static bool can_make_socket(const struct target *target, int tmp)
{
	struct stat stale = socket_file(target), folder;
	ACT_AS(target);
	if (tmp < 0 || fstat(tmp, &folder) || faccessat(tmp, ".", W_OK | X_OK, AT_EACCESS))
		return false;
	uid_t user = target->status.uid;
	return !stale.st_ino || !(folder.st_mode & S_ISVTX) || !user || user == stale.st_uid ||
	       user == folder.st_uid;
}

static struct error *check_readiness(const struct target *target, int tmp)
{
	struct error *error = jvm_check_consent(target);
	if (error)
		return error;
	if (!is_sigquit_the_jvms(target))
		return error_new(NULL, "the JVM does not handle SIGQUIT, by which it is asked to listen");
	if (has_listener(target) && !jvm_can_restart_listener(target))
		return error_new(
			NULL, "the JVM's attach socket has been deleted, and this JVM cannot make another");
	if (!can_make_socket(target, tmp))
		return error_new(NULL, "the JVM cannot make its attach socket in its /tmp");
	return NULL;
}

static bool has_file(const struct target *target, int folder, const char *name)
{
	ACT_AS(target);
	return !faccessat(folder, name, F_OK, AT_EACCESS);
}

/* The JVM accepts only a file of its own user's. One that is there already may be anyone's, and some file
 * systems give a new one another owner. */
static bool place_trigger(const struct target *target, int folder, const char *name)
{
	struct stat status;
	ACT_AS(target);
	AUTO_CLOSE int made = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (!fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISREG(status.st_mode) &&
	    status.st_uid == target->status.uid)
		return true;
	if (made >= 0)
		unlinkat(folder, name, 0);
	return false;
}

static bool signal_and_wait(const struct target *target)
{
	ino_t stale = socket_file(target).st_ino, now;
	struct proc_status status;
	uint64_t deadline = clock_now() + TRIGGER_SECONDS * SECOND;
	if (kill(target->pid, SIGQUIT))
		return false;
	while (!(now = socket_file(target).st_ino) || now == stale) {
		if (!proc_is_alive(target->pid) || !proc_read_status(target->pid, &status) ||
		    !clock_nap_until(deadline))
			return false;
		if (status.state == 'T' || status.state == 't')
			deadline = clock_now() + TRIGGER_SECONDS * SECOND;
	}
	return true;
}

static struct error *trigger_listener(const struct target *target, int tmp, int own_folder, const char *name)
{
	/* The JVM looks in its own folder first, and no further if there is a file. */
	int folder =
		!has_file(target, own_folder, name) && place_trigger(target, tmp, name) ? tmp : own_folder;
	if (folder != tmp && !place_trigger(target, folder, name))
		return error_new(
			NULL,
			"the JVM would not accept the file %s, in its own folder or its /tmp; remove any that is there",
			name);
	bool has_started = signal_and_wait(target);
	ACT_AS(target);
	unlinkat(folder, name, 0);
	return has_started ? NULL : error_new(NULL, did_not_start);
}

static int open_in_proc(const struct target *target, const char *name, int flags)
{
	AUTO_FREE char *path = xformat("/proc/%d/%s", target->pid, name);
	return open(path, flags | O_CLOEXEC);
}

/* Of two signals, the second would find the listener running. So recorders take turns, by a lock on a file
 * that only the JVM's user can open, and a trigger that another tool has made gets time to work. */
static struct error *start_listener(const void *pid, int caller)
{
	CLEANUP(target_close) struct target target;
	target_open(&target, *(const int32_t *)pid);
	AUTO_CLOSE int lock = open_in_proc(&target, "environ", O_RDONLY),
		       own_folder = open_in_proc(&target, "cwd", O_PATH),
		       tmp = target_open_path(&target, "/tmp", O_PATH | O_DIRECTORY);
	AUTO_FREE char *trigger = xformat(".attach_pid%d", target.status.own_pid);
	flock(lock, LOCK_EX);
	for (uint64_t deadline = clock_now() + STARTUP_SECONDS * SECOND;
	     !is_listening(&target) &&
	     (!is_sigquit_the_jvms(&target) || has_file(&target, own_folder, trigger) ||
	      has_file(&target, tmp, trigger)) &&
	     clock_nap_until(deadline);)
		continue;
	struct error *error = is_listening(&target) ? NULL : check_readiness(&target, tmp);
	if (error || is_listening(&target) || !guardian_is_awaited(caller))
		return error;
	return trigger_listener(&target, tmp, own_folder, trigger);
}

struct error *jvm_listener_connect(const struct target *target, int *connection)
{
	if ((*connection = connect_to_listener(target)) >= 0)
		return NULL;
	struct error *error = guardian_run("jitstack-attach", start_listener, &target->pid,
	                                   STREAM_TIMEOUT_SECONDS * SECOND, did_not_start);
	if (error || (*connection = connect_to_listener(target)) >= 0)
		return error;
	return error_new(NULL, "the JVM's attach socket in its /tmp does not lead to it");
}
