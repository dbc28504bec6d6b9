#include "convert/record/attach/background_loader.h"

#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/control/message.h"
#include "convert/record/attach/attach.h"

/* SIGTERM is blocked, as in the recorder. While it is pending, an attach is called off. */
static void load(int32_t pid, bool is_last_attempt, int recorder)
{
	CLEANUP(target_close) struct target target;
	CLEANUP(attachment_close) struct attachment attachment = NO_ATTACHMENT;
	struct control_message answer = {CONTROL_ANSWER};
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	struct error *error =
		attach_open_target(&target, pid) ?: attach_get_agent(&target, is_last_attempt, &attachment);
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	int connection = fd_take(&attachment.connection);
	snprintf(answer.text, sizeof(answer.text), "%s", connection >= 0 ? attachment.refusal ?: "" : text ?: "it has no agent");
	control_send(recorder, &answer, &(struct control_files){connection >= 0, {connection}});
	close_indirect(&connection);
	poll(&(struct pollfd){recorder, POLLIN}, 1, -1);
}

struct error *background_loader_start(struct background_loader *loader, int32_t pid, bool is_last_attempt)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(NULL, "cannot start a process");
	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t child = fork();
	if (child < 0)
		return error_from_errno(NULL, "cannot start a process");
	if (!child) {
		close(ours);
		load(pid, is_last_attempt, theirs);
		_exit(0);
	}
	*loader = (struct background_loader){child, fd_take(&ours)};
	return NULL;
}

bool background_loader_result(const struct background_loader *loader, int *connection, struct error **error)
{
	struct control_message answer;
	CLEANUP(control_files_close) struct control_files files = {0};
	if (poll(&(struct pollfd){loader->socket, POLLIN}, 1, 0) <= 0)
		return false;
	bool has_answer = control_receive(loader->socket, &answer, &files, 0);
	*connection = control_files_take(&files, 0);
	*error = *connection >= 0 && !*answer.text
	                 ? NULL
	                 : error_new(NULL, "%s", has_answer ? answer.text : "the attach was killed");
	return true;
}

bool background_loader_end(struct background_loader *loader)
{
	if (!loader->child)
		return true;
	if (loader->socket >= 0)
		close(fd_take(&loader->socket));
	if (waitpid(loader->child, NULL, WNOHANG))
		loader->child = 0;
	return !loader->child;
}
