#include "convert/report/report.h"

#include "convert/cli/reading.h"

enum { OPTION_JSON = OPTION_FIRST_OF_COMMAND };
enum { FEWEST_ROWS = 3 };

static const char help[] =
	"Usage: jitstack report [-n ROWS] [--json] [FILTER]... [INPUT]\n\n"
	"Shows the hottest lines and functions, the lines that wait, allocate or leak, the time by runtime, tier and\n"
	"thread, and the profile's health.\n" INPUT_HELP "\n"
	"  -n, --limit ROWS     of each list; 0 for all (default: 10, and all in JSON)\n"
	"      --json           write one JSON document\n" READING_OPTIONS_HELP "\nExamples:\n"
	"  jitstack record -- java -jar app.jar && jitstack report\n"
	"  jitstack report --thread 'worker-*' --time 10- --source-dir src\n"
	"  jitstack record -e wall -- node server.js && jitstack report --event off-cpu\n"
	"  jitstack report --json profile.jsonl | jq '.lines[0]'\n";

/* Without -n, the answers for all events share the first screen. */
static size_t rows_of_first_lists(size_t limit, size_t events)
{
	return limit ?: MAX(rows_to_show(0, false) / events, FEWEST_ROWS);
}

static struct error *run_report(const char *path, struct reading *reading, size_t limit, bool as_json)
{
	CLEANUP(input_close) struct input input;
	CLEANUP(profile_free) struct profile profile = {.own = &reading->own};
	CLEANUP(report_notes_free) struct report_notes notes = {0};
	CLEANUP(output_close) struct output output = {0};
	struct selection_options *filters = &reading->input.selection;
	bool keeps_idle = !filters->hides_idle || filters->waits;
	filters->hides_idle = false;
	struct error *error = input_open(&input, path, &reading->input);
	if (!error)
		report_read(&profile, &notes, &input, keeps_idle);
	error = error ?: finish_reading(&input) ?: output_open(&output, NULL, 0);
	if (error)
		return error;
	CLEANUP(tallies_free) struct tallies tallies = tally_each_event(&profile);
	CLEANUP(sources_free) struct sources sources;
	sources_init(&sources, &reading->sources, &profile, &input);
	report_warnings(&input.session.warnings);
	const struct report answer = {&input,
	                              &profile,
	                              &notes,
	                              &tallies,
	                              tallies.items,
	                              &sources,
	                              rows_to_show(limit, as_json),
	                              rows_of_first_lists(limit, tallies.count)};
	(as_json ? report_write_json : report_write_text)(&answer, &output);
	return output_commit(&output);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"limit", required_argument, NULL, 'n'},
		{"json", no_argument, NULL, OPTION_JSON},
		READING_OPTIONS,
		{0},
	};
	CLEANUP(reading_free) struct reading reading = reading_begin();
	size_t limit = 0;
	bool as_json = false;
	for (int option; (option = next_option(&report_command, argc, argv, ":hn:", options)) != -1;) {
		if (option == 'n')
			limit = limit_argument(&report_command, optarg);
		else if (option == OPTION_JSON)
			as_json = true;
		else
			take_reading_option(&report_command, &reading, option);
	}
	const char *input = input_argument(&report_command, argv + optind);
	return report(run_report(input, &reading, limit, as_json));
}

const struct command report_command = {
	"report", "show the hottest lines and functions, and the profile's health", help, run};
