#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/cli/push.h"
#include "convert/read/perf/stack_marks.h"
#include "convert/record/event_list.h"
#include "convert/record/recorder.h"
#include "convert/write/numbers.h"

enum {
	OPTION_SAMPLER = OPTION_AFTER_PUSH,
	OPTION_KEEP_STACKS,
	OPTION_CHILDREN,
	OPTION_CGROUP,
	OPTION_LAST,
	MOST_FREQUENCY = 1000000,
	NOTABLE_PART = 20
};
#define LEAST_NOTABLE_TIME (50 * MILLISECOND)

static const char help[] =
	"Usage: jitstack record [-o DIR] [-e EVENT,...] [-F HZ] [-d SECONDS] [--sampler perf|timer]\n"
	"                       [--last DURATION] [--keep-stacks] [--push KIND+URL]\n"
	"                       (-p PID [--children] | --cgroup NAME | -- COMMAND...)\n\n"
	"Samples a command and all that it starts, or a process that is running already. It needs no perf, no\n"
	"runtime flags and no root. It returns the command's exit status.\n\n"
	"  -o, --output DIR        the recording's folder (default: " DEFAULT_RECORDING
	"); an earlier one is renamed\n"
	"  -e, --event EVENT,...   what to sample: CPU time (" DEFAULT_EVENT
	", the default), waits (off-cpu), both\n"
	"                          (wall), allocations (alloc), objects that stay alive (live), all of these\n"
	"                          (all), or one of perf's events, such as cycles or page-faults\n"
	"  -F, --frequency HZ      samples a second for each busy thread (default: 199)\n"
	"  -d, --duration SECONDS  stop recording after this long; a command runs on to its end\n"
	"      --last DURATION     keep only the latest stretch, such as 90s, 15m or 2h\n"
	"  -p, --pid PID           a running process, or several with commas between them\n"
	"      --children          also its children and theirs, now and later\n"
	"      --cgroup NAME       all processes of a systemd unit or a container, across restarts\n" PUSH_OPTIONS_HELP
	"      --sampler KIND      perf events or the agents' timers (default: perf events, if they are allowed)\n"
	"      --keep-stacks       also store the stack copies, which hold the program's memory, and all generated code\n\n"
	"Examples:\n"
	"  jitstack record -- java -jar app.jar\n"
	"  jitstack record -d 30 -p 4242\n"
	"  jitstack record -o tests.rec -- npm test\n";

static void add_to_list(struct buffer *list, const char *names)
{
	buffer_put_text(list, list->size ? "," : "");
	buffer_put_text(list, names);
}

/* A bare number is seconds. */
static uint64_t duration_argument(const char *text)
{
	static const char units[] = "smhd";
	static const unsigned seconds[] = {1, 60, 3600, 86400};
	const char *unit = *text ? strchr(units, text[strlen(text) - 1]) : NULL;
	AUTO_FREE char *number = xmemdup(text, strlen(text) - !!unit);
	double factor = seconds[unit ? unit - units : 0];
	return (uint64_t)(number_argument(&record_command, "the time to keep", number, 1 / factor,
	                                  MOST_SECONDS / factor) *
	                  factor * SECOND);
}

static void take_option(struct record_options *options, int option, struct buffer *events,
                        uint64_t *frequency)
{
	if (option == 'o')
		options->folder = optarg;
	else if (option == 'e')
		add_to_list(events, optarg);
	else if (option == 'F')
		*frequency =
			(uint64_t)number_argument(&record_command, "the rate", optarg, 1, MOST_FREQUENCY);
	else if (option == 'd')
		options->duration = (uint64_t)(number_argument(&record_command, "the duration", optarg, 0.001,
		                                               MOST_SECONDS) *
		                               SECOND);
	else if (option == 'p')
		for (char *rest = optarg, *pid; (pid = strtok_r(rest, ", \n", &rest));)
			vector_push(&options->pids, pid_argument(&record_command, pid));
	else if (option == OPTION_CHILDREN)
		options->takes_children = true;
	else if (option == OPTION_CGROUP)
		options->cgroup = optarg;
	else if (option == OPTION_LAST)
		options->last = duration_argument(optarg);
	else if (option == OPTION_KEEP_STACKS)
		options->keeps_stacks = true;
	else if (text_equal(optarg, "perf") || text_equal(optarg, "timer"))
		options->sampler = text_equal(optarg, "perf") ? SAMPLER_PERF : SAMPLER_TIMER;
	else
		exit(bad_usage(&record_command, "unknown sampler %s", optarg));
}

/* Exits if they make no sense. */
static void read_options(struct record_options *options, struct push_request *push, int argc, char **argv)
{
	static const struct option known[] = {
		{"output", required_argument, NULL, 'o'},
		{"event", required_argument, NULL, 'e'},
		{"frequency", required_argument, NULL, 'F'},
		{"duration", required_argument, NULL, 'd'},
		{"pid", required_argument, NULL, 'p'},
		{"sampler", required_argument, NULL, OPTION_SAMPLER},
		{"children", no_argument, NULL, OPTION_CHILDREN},
		{"cgroup", required_argument, NULL, OPTION_CGROUP},
		{"keep-stacks", no_argument, NULL, OPTION_KEEP_STACKS},
		{"last", required_argument, NULL, OPTION_LAST},
		PUSH_OPTIONS,
		HELP_OPTION,
		{0},
	};
	uint64_t frequency = DEFAULT_FREQUENCY;
	CLEANUP(buffer_free) struct buffer events = {0};
	*options = (struct record_options){DEFAULT_RECORDING, .own_command_line = argv - 1};
	for (int option; (option = next_option(&record_command, argc, argv, "+:ho:e:F:d:p:", known)) != -1;)
		if (!take_push_option(push, option))
			take_option(options, option, &events, &frequency);
	options->command = optind < argc ? argv + optind : NULL;
	if (!options->command == !(options->pids.count || options->cgroup))
		exit(bad_usage(&record_command, "name either a command or, with -p, a process"));
	struct error *error =
		event_list_parse(&options->events, events.size ? buffer_string(&events) : NULL, frequency);
	if (error)
		exit(bad_usage(&record_command, "%s", error_into_text(error)));
	if (options->last && options->keeps_stacks)
		exit(bad_usage(&record_command, "--last does not go with --keep-stacks"));
	const struct recorded_event *first = options->events.items;
	if (options->sampler == SAMPLER_TIMER && !event_suits_timers(&first->attr))
		exit(bad_usage(&record_command, "the timer sampler measures CPU time, not %s", first->name));
}

static void report_start(struct recorder *recorder)
{
	report_warnings(&recorder->warnings);
	warnings_free(&recorder->warnings);
	recorder->warnings = (struct warnings){0};
	if (recorder->folder.earlier)
		say("the earlier recording is now %s", recorder->folder.earlier);
	if (!recorder->options->command)
		say("recording; Ctrl-C stops");
}

/* The folder as the argument of another command, after a blank; empty for the default. */
static char *as_argument(const char *folder)
{
	if (text_equal(folder, DEFAULT_RECORDING))
		return xstrdup("");
	const char *quote = strchr(folder, '\'') ? "\"" : strpbrk(folder, " \t\"$&()*;<>?[\\`|") ? "'" : "";
	return xformat(" %s%s%s", quote, folder, quote);
}

static void report_end(const struct recorder *recorder)
{
	const struct recording *recording = &recorder->recording;
	report_warnings(&recorder->warnings);
	const char *folder = recorder->options->folder;
	AUTO_FREE char *input = as_argument(folder);
	AUTO_FREE char *next_step = xformat(
		"see them with `jitstack report%s` or `jitstack convert -o profile.html%s`", input, input);
	if (recording->unsampled_weight >= MAX(recording->weight / NOTABLE_PART, LEAST_NOTABLE_TIME))
		say("no sample saw %.0f%% of the CPU time, which is shown as " UNSAMPLED_LABEL "] frames",
		    100 * (double)recording->unsampled_weight / (double)recording->weight);
	say("%" PRIu64 " sample%s, %" PRIu64 " lost, in %s; %s", recording->samples,
	    plural(recording->samples), recording->lost, folder,
	    recording->samples ? next_step : "a thread is sampled only while it runs");
}

/* A command's death by a signal becomes ours, so that the shell sees what it would have. */
static int pass_status_on(int status)
{
	enum { STATUS_SIGNALLED = 128 };
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, WTERMSIG(status));
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(WTERMSIG(status));
	return STATUS_SIGNALLED + WTERMSIG(status);
}

static int record(const struct record_options *options, struct push_request *push)
{
	CLEANUP(recorder_close) struct recorder recorder;
	if (report(recorder_start(&recorder, options)))
		return WEXITSTATUS(recorder.launch.status) ?: STATUS_FAILED;
	report_start(&recorder);
	start_push(push, &recorder);
	struct error *error = recorder_run(&recorder);
	int status =
		report(error ? error_with_remedy(
				       error, "the recording ends early, and what was written still converts")
	                     : NULL);
	finish_push(push);
	report_end(&recorder);
	if (!launch_has_ended(&recorder.launch))
		say("waiting for the command to end");
	recorder_wait_for_command(&recorder);
	return options->command ? pass_status_on(recorder.launch.status) : status;
}

static int run(int argc, char **argv)
{
	struct record_options options;
	CLEANUP(push_request_free) struct push_request push = {0};
	read_options(&options, &push, argc, argv);
	prepare_push(&push, &options);
	int status = record(&options, &push);
	id_list_free(&options.pids);
	vector_free(&options.events);
	return status;
}

const struct command record_command = {"record", "sample a command or a running process", help, run};
