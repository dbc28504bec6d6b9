#include <unistd.h>

#include "convert/cli/cli.h"
#include "convert/record/folder.h"
#include "convert/write/format.h"

enum { OPTION_DEBUG_FILES = OPTION_FIRST_OWN };

static const char help[] =
	"Usage: jitstack convert [-f FORMAT] [-o FILE] [--jit-dir DIR] [--symfs DIR] [INPUT]\n\n"
	"Turns a perf recording into stacks of managed, native and kernel frames.\n"
	"INPUT is a perf.data file or folder, or - for standard input. The default is jitstack.rec,\n"
	"or else perf.data.\n\n"
	"  -f, --format FORMAT  folded, jsonl, script or svg; without it the output's extension decides,\n"
	"                       or else it is folded\n"
	"  -o, --output FILE    write here, not to standard output\n" SESSION_OPTIONS_HELP
	"      --debug-files    read separate debug files for inlined native functions in folded stacks too\n\n"
	"Examples:\n"
	"  jitstack convert -o flamegraph.svg\n"
	"  jitstack convert -f jsonl --jit-dir dumps/ perf.data | jq -r '.frames[0].name'\n"
	"  perf record -k 1 -g -o - ./app | jitstack convert - > stacks.folded\n";

static void write_samples(struct session *session, const struct format *format, struct output *output,
                          const char *title)
{
	AUTO_FREE void *state = xcalloc(1, format->state_size);
	struct writing writing = {output, &session->symbolizer.table, title, .state = state};
	for (const struct sample *sample; !output->failure && (sample = session_next_sample(session));)
		format->add(&writing, sample);
	format->finish(&writing);
	buffer_free(&writing.text);
}

static struct error *convert(const char *input, const char *output_path, const struct format *format,
                             const struct session_options *options)
{
	CLEANUP(session_close) struct session session;
	CLEANUP(output_close) struct output output = {0};
	struct error *error = session_open(&session, input, options);
	error = error ?: refuse_to_replace(output_path, session.reader.streams.items->file.fd);
	error = error ?: output_open(&output, output_path, 0666);
	if (error)
		return error;
	write_samples(&session, format, &output, session.reader.streams.items->file.path);
	error = finish_progress() ?: output_commit(&output);
	if (!error)
		report_session(&session);
	return error;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"format", required_argument, NULL, 'f'},
		{"output", required_argument, NULL, 'o'},
		{"debug-files", no_argument, NULL, OPTION_DEBUG_FILES},
		SESSION_OPTIONS,
		HELP_OPTION,
		{0},
	};
	CLEANUP(session_options_free) struct session_options session = {.on_progress = show_progress};
	const char *format_name = NULL, *output = NULL;
	bool debug_files = false;
	for (int option; (option = next_option(&convert_command, argc, argv, ":hf:o:", options)) != -1;) {
		if (option == 'f')
			format_name = optarg;
		else if (option == 'o')
			output = optarg;
		else if (option == OPTION_DEBUG_FILES)
			debug_files = true;
		else
			take_session_option(&session, option);
	}
	if (argc - optind > 1)
		return bad_usage(&convert_command, "there is more than one input");
	const struct format *format = format_name ? format_by_name(format_name) : format_by_extension(output ?: "") ?: formats[0];
	if (!format)
		return bad_usage(&convert_command, "unknown format %s", format_name);
	session.needs.lines = format->needs.lines;
	session.needs.native_detail = debug_files ? DETAIL_DEBUG_FILES : format->needs.native_detail;
	defer_interrupts();
	const char *default_input = access(DEFAULT_RECORDING, F_OK) ? "perf.data" : DEFAULT_RECORDING;
	return report(convert(argv[optind] ?: default_input, output, format, &session));
}

const struct command convert_command = {
	"convert", "turn a perf recording into a flame graph, folded stacks or JSON Lines", help, run};
