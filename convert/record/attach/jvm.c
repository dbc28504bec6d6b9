/* HotSpot's attach protocol. A SIGQUIT, while a trigger file exists, makes the JVM listen on a Unix
 * socket. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/control/message.h"
#include "convert/record/attach/injectors.h"
#include "convert/record/attach/stream.h"
#include "convert/record/attach/traits.h"

static const char remedy[] = "start it with -agentpath:\"$(jitstack path jvm)\"=paused";

bool is_jvm(const struct target *target)
{
	return target_has_library(target, "libjvm.so*");
}

/* -1 unless it is this very process that listens. The JVM accepts only its own user. */
static int connect_to_listener(const struct target *target)
{
	AUTO_FREE char *path = xformat("/tmp/.java_pid%d", target->status.own_pid);
	AUTO_CLOSE int place = target_open_path(target, path, O_PATH);
	AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = {AF_UNIX};
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", place);
	ACT_AS(target);
	return place >= 0 && stream_connect(connection, (struct sockaddr *)&address, sizeof(address)) &&
	                       control_peer(connection).pid == target->pid
	               ? fd_take(&connection)
	               : -1;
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

/* A program that embeds a JVM may take SIGQUIT as its own order to quit. JDK 8 does not name its threads, so
 * there only the JDK's own launcher is trusted. */
static bool is_sigquit_the_jvms(const struct target *target)
{
	return target_catches_signal(target, SIGQUIT) &&
	       (target_has_library(target, "libjli.so*") || has_thread_named(target, "Signal Dispatch"));
}

/* Returns the folder that it is in, or -1. */
static int create_trigger(const struct target *target, const char *name)
{
	AUTO_FREE char *own_folder = target_link(target, "cwd");
	const char *const folders[] = {"/tmp", own_folder};
	for (size_t i = 0; i < ARRAY_SIZE(folders) && *folders[i]; i++) {
		AUTO_CLOSE int folder = target_open_path(target, folders[i], O_PATH | O_DIRECTORY);
		ACT_AS(target);
		AUTO_CLOSE int file =
			openat(folder, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
		if (file >= 0)
			return fd_take(&folder);
	}
	return -1;
}

static struct error *wake_listener(const struct target *target, int *connection)
{
	AUTO_FREE char *disabled = target_find_option(target, "-XX:+DisableAttachMechanism");
	AUTO_FREE char *trigger = xformat(".attach_pid%d", target->status.own_pid);
	if (disabled)
		return error_new(NULL, "the JVM runs with -XX:+DisableAttachMechanism");
	if (!is_sigquit_the_jvms(target))
		return error_new(NULL, "the JVM does not handle SIGQUIT, by which it is asked to listen");
	AUTO_CLOSE int folder = create_trigger(target, trigger);
	if (folder < 0)
		return error_new(NULL, "the JVM's /tmp and its own folder are not writable");
	uint64_t deadline = clock_now() + STREAM_TIMEOUT_SECONDS * SECOND;
	kill(target->pid, SIGQUIT);
	while ((*connection = connect_to_listener(target)) < 0 && proc_is_alive(target->pid) &&
	       clock_nap_until(deadline))
		continue;
	ACT_AS(target);
	unlinkat(folder, trigger, 0);
	return *connection < 0 ? error_new(NULL, "the JVM did not start its attach listener") : NULL;
}

/* The answer is a line with a status, and then the agent's result or the reason why it was not loaded. */
static bool agent_returned(const char *answer, const char *result)
{
	const char *rest = text_after(answer, "0\nreturn code: ") ?: text_after(answer, "0\n");
	return rest && (rest = text_after(rest, result)) && (!*rest || *rest == '\n');
}

static struct error *ask_to_load(int connection, const char *library, bool *is_starting)
{
	const char *const words[] = {"1", "load", library, "true", "paused"};
	CLEANUP(buffer_free) struct buffer request = {0}, answer = {0};
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		buffer_put_string(&request, words[i]);
	if (!stream_send(connection, request.data, request.size) ||
	    !stream_receive_until(connection, &answer, NULL))
		return error_new(NULL, "the JVM did not answer");
	char *text = (char *)buffer_string(&answer);
	*is_starting = agent_returned(text, "-2"); /* JNI_EDETACHED */
	if (agent_returned(text, "0"))
		return NULL;
	for (char *end; (end = strchr(text, '\n'));)
		*end = ' ';
	return error_new(NULL, "the JVM did not load the agent: %s",
	                 strchrnul(text, ' ') + !!strchr(text, ' '));
}

struct error *inject_into_jvm(const struct target *target, const char *library)
{
	for (uint64_t deadline = clock_now() + STREAM_TIMEOUT_SECONDS * SECOND;;) {
		AUTO_CLOSE int connection = connect_to_listener(target);
		struct error *error = connection < 0 ? wake_listener(target, &connection) : NULL;
		bool is_starting = false;
		error = error ?: ask_to_load(connection, library, &is_starting);
		if (!is_starting || !clock_nap_until(deadline))
			return error ? error_with_remedy(error, remedy) : NULL;
		error_free(error);
	}
}
