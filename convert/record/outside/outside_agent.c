#include "convert/record/outside/outside_agent.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/control/message.h"
#include "convert/record/attach/guardian.h"
#include "convert/record/outside/outside_sampling.h"
#include "convert/record/outside/thread_stop.h"

enum { ANSWER_TIMEOUT_MS = 30000 };

/* It has no "jitstack" in it, so that a signal that is sent by that name does not stop it too. */
static const char process_name[] = "jit-outside";

static bool answer(int recorder, uint32_t flags, struct error *error)
{
	struct control_message message = {CONTROL_ANSWER, error ? CONTROL_FAILED : flags};
	AUTO_FREE char *text = error ? error_into_text(error) : NULL;
	snprintf(message.text, sizeof(message.text), "%s", text ?: "");
	return control_send(recorder, &message, NULL) && !text;
}

/* Returns the flags for the answer, or 0 if the request's files are of no use. */
static uint32_t take_request(struct outside_sampling *sampling, const struct control_message *request,
                             const struct control_files *files)
{
	uint32_t flags = CONTROL_WRITING | CONTROL_FOR_RECORDER | CONTROL_FROM_OUTSIDE;
	sampling->period = request->number;
	if (sampling->period &&
	    !sample_channel_open(&sampling->channel, files->fds[CONTROL_SAMPLES], files->fds[CONTROL_SPOOLS]))
		return 0;
	sampling->questions = -1;
	if (request->flags & CONTROL_BLOCKED_THREADS)
		sampling->questions =
			files->fds[files->count - (request->flags & CONTROL_ALLOCATIONS ? 2 : 1)];
	stack_reader_start_files(&sampling->reader, files->fds[CONTROL_DUMP], files->fds[CONTROL_JOURNAL]);
	return flags | (sampling->period ? CONTROL_TIMERS : 0) | (request->flags & CONTROL_BLOCKED_THREADS);
}

/* What it holds is freed as its process ends. */
static void serve(int32_t pid, int recorder)
{
	static struct outside_sampling sampling;
	struct control_message request;
	struct control_files files;
	sampling.threads.pid = pid;
	if (!answer(recorder, 0, stack_reader_open(&sampling.reader, pid) ?: thread_stop_check_rights(pid)) ||
	    !control_receive(recorder, &request, &files, -1) || request.kind != CONTROL_RECORD)
		return;
	uint32_t flags = take_request(&sampling, &request, &files);
	bool has_work = flags & (CONTROL_TIMERS | CONTROL_BLOCKED_THREADS);
	if (answer(recorder, flags,
	           has_work ? NULL : error_new(NULL, "only CPU time and waits can be sampled from outside")))
		outside_sampling_run(&sampling, recorder);
}

struct error *outside_agent_start(int32_t pid, int *connection)
{
	int ends[2];
	struct control_message ready;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_from_errno(NULL, "cannot start a process");
	AUTO_CLOSE int ours = ends[0];
	pid_t child = fork();
	if (!child) {
		become_detached(process_name, ends[1]);
		serve(pid, ends[1]);
		_exit(0);
	}
	close(ends[1]);
	if (child < 0)
		return error_from_errno(NULL, "cannot start a process");
	waitpid(child, NULL, 0);
	if (!control_receive(ours, &ready, NULL, ANSWER_TIMEOUT_MS))
		return error_new(NULL, "the process %s could not start, or was killed", process_name);
	if (ready.flags & CONTROL_FAILED)
		return error_new(NULL, "%s", ready.text);
	*connection = fd_take(&ours);
	return NULL;
}
