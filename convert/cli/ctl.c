#include <inttypes.h>

#include "common/base/text.h"
#include "common/control/message.h"
#include "convert/cli/cli.h"
#include "convert/record/attach/attach.h"
#include "convert/write/escape.h"

enum { ANSWER_TIMEOUT_MS = 60000 };

static const char help[] =
	"Usage: jitstack ctl PID start|stop|status\n\n"
	"Controls the agent in a running process. `start` writes the code that exists into fresh files,\n"
	"and goes on from there; `stop` closes them. Each prints what the agent is doing afterwards.\n\n"
	"Examples:\n"
	"  java -agentpath:\"$(jitstack path jvm)\"=paused,dir=/var/tmp -jar app.jar &\n"
	"  jitstack ctl $! start\n"
	"  perf record -k 1 --call-graph dwarf,32768 -z -p $! sleep 30\n"
	"  jitstack ctl $! stop\n";

static const char *const actions[] = {
	[CONTROL_STATUS] = "status", [CONTROL_START] = "start", [CONTROL_STOP] = "stop"};

static struct error *ask(int32_t pid, enum control_kind kind, struct control_message *answer)
{
	CLEANUP(target_close) struct target target;
	AUTO_CLOSE int connection = -1;
	struct error *error = attach_open_target(&target, pid) ?: attach_connect(&target, &connection);
	if (error)
		return error;
	if (connection < 0)
		return error_with_remedy(error_new(NULL, "process %d has no agent", pid),
		                         "`jitstack record -p` loads one into a JVM or Node");
	if (!control_send(connection, &(struct control_message){kind}, NULL) ||
	    !control_receive(connection, answer, NULL, ANSWER_TIMEOUT_MS))
		return error_new(
			NULL, "the agent of process %d did not answer; it obeys only its own user and root",
			pid);
	if (answer->flags & CONTROL_FAILED)
		return error_new(NULL, "the agent of process %d refused: %s", pid, answer->text);
	return NULL;
}

static void print_state(const struct control_message *answer)
{
	AUTO_FREE char *path = escaped(answer->text, TEXT_LINE);
	if (answer->flags & CONTROL_WRITING)
		printf("recording: %" PRIu64 " bytes so far, to %s\n", answer->number, path);
	else
		puts("paused");
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {HELP_OPTION, {0}};
	next_option(&ctl_command, argc, argv, ":h", options);
	if (argc - optind != 2)
		return bad_usage(&ctl_command, "name a process and one of start, stop and status");
	int32_t pid = pid_argument(&ctl_command, argv[optind]);
	enum control_kind kind = CONTROL_STATUS;
	while (kind < ARRAY_SIZE(actions) && !text_equal(actions[kind], argv[optind + 1]))
		kind++;
	if (kind == ARRAY_SIZE(actions))
		return bad_usage(&ctl_command, "unknown action %s", argv[optind + 1]);
	struct control_message answer = {0};
	struct error *error = ask(pid, kind, &answer);
	if (!error)
		print_state(&answer);
	return report(error);
}

const struct command ctl_command = {"ctl", "start or stop the agent in a running process", help, run};
