#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/backtrace/print.h"
#include "convert/cli/cli.h"
#include "convert/symbol/presentation.h"

static bool has_memory_reader(const struct runtime *runtime)
{
	return runtime->open_reader || runtime->side_stack;
}

static void print_help(void)
{
	AUTO_FREE char *languages = list_languages(has_memory_reader);
	printf("Usage: jitstack bt [-f text|jsonl] [--symfs DIR] (-p PID | CORE)\n\n"
	       "Prints the stack of every thread in a core or a running process, with its %s\n"
	       "frames among the native ones. It needs no agent and no flags.\n\n"
	       "  -f, --format FORMAT  text, or jsonl for one thread a line\n"
	       "  -p, --pid PID        a running process, which is stopped only while its stacks are copied\n"
	       "      --symfs DIR      look under this root first for the files that the process had mapped\n\n"
	       "Examples:\n"
	       "  jitstack bt core.4242\n"
	       "  jitstack bt -p 4242\n"
	       "  jitstack bt -f jsonl --symfs /mnt/image core | jq -r 'select(.signal) | .frames[].name'\n",
	       languages);
}

static void write_backtraces(struct inspection *inspection, bool as_json, struct output *output)
{
	CLEANUP(backtraces_free) struct backtraces all = backtraces_of_all(inspection);
	CLEANUP(buffer_free) struct buffer text = {0};
	if (!as_json)
		put_backtraces_text(&text, &all, &inspection->symbolizer.table, (struct frame_mark){0});
	for (size_t i = 0; as_json && i < all.count; i++) {
		put_backtrace_json(&text, inspection->snapshot.pid, &all.items[i],
		                   &inspection->symbolizer.table);
		output_drain(output, &text);
	}
	output_drain(output, &text);
}

static struct error *print_backtraces(const char *core, int32_t pid, const char *symfs, bool as_json)
{
	CLEANUP(inspection_close) struct inspection inspection;
	CLEANUP(output_close) struct output output = {0};
	allow_many_files();
	struct error *error = inspection_open(&inspection, core, pid, symfs);
	error = error ?: core ? NULL : inspection_pause(&inspection);
	error = error ?: output_open(&output, NULL, 0);
	if (error)
		return error;
	write_backtraces(&inspection, as_json, &output);
	error = output_commit(&output);
	report_warnings(&inspection.warnings);
	if (!core)
		say("process %d was stopped for %.1f ms", inspection.snapshot.pid,
		    (double)inspection.paused_for / MILLISECOND);
	return error;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"format", required_argument, NULL, 'f'},
		{"pid", required_argument, NULL, 'p'},
		{"symfs", required_argument, NULL, OPTION_SYMFS},
		HELP_OPTION,
		{0},
	};
	struct session_options session = {0};
	const char *format = "text";
	int32_t pid = 0;
	for (int option; (option = next_option(&bt_command, argc, argv, ":hf:p:", options)) != -1;) {
		if (option == 'f')
			format = optarg;
		else if (option == 'p')
			pid = pid_argument(&bt_command, optarg);
		else
			take_session_option(&session, option);
	}
	if (argc - optind != !pid)
		return bad_usage(&bt_command, "name one core, or a process with -p");
	if (!text_equal(format, "text") && !text_equal(format, "jsonl"))
		return bad_usage(&bt_command, "unknown format %s", format);
	return report(print_backtraces(argv[optind], pid, session.search.symfs, text_equal(format, "jsonl")));
}

const struct command bt_command = {"bt", "print the mixed stacks of a core or a running process", .run = run,
                                   .print_help = print_help};
