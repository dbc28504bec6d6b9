#include "convert/write/dump/dump.h"

#include "convert/cli/cli.h"

enum { OPTION_JSON = OPTION_FIRST_OWN, OPTION_CHECK };

static const char help[] =
	"Usage: jitstack dump [--json] [--check] FILE\n\n"
	"Lists the records of a jitdump, a journal or a perf map.\n\n"
	"      --json           write one JSON document\n"
	"      --check          list departures from the format instead, each with its offset and\n"
	"                       what stock perf does with it; the status is 1 if there are any\n\n"
	"Examples:\n"
	"  jitstack dump jit-4711.dump | grep kind=load\n"
	"  jitstack dump --check /tmp/perf-4711.map\n";

static int dump(const char *path, bool as_json, bool check)
{
	CLEANUP(output_close) struct output output = {0};
	CLEANUP(warnings_free) struct warnings warnings = {0};
	struct listing listing = {&output, as_json};
	const struct dump_kind *kind = NULL;
	struct error *error = dump_kind_of(path, &kind) ?: output_open(&output, NULL, 0);
	if (!error)
		error = check ? kind->check(path, &listing) : kind->list(path, &listing, &warnings);
	error = error ?: output_commit(&output);
	report_warnings(&warnings);
	return report(error) || (check && listing.count) ? STATUS_FAILED : STATUS_DONE;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {{"json", no_argument, NULL, OPTION_JSON},
	                                        {"check", no_argument, NULL, OPTION_CHECK},
	                                        HELP_OPTION,
	                                        {0}};
	bool as_json = false, check = false;
	for (int option; (option = next_option(&dump_command, argc, argv, ":h", options)) != -1;) {
		as_json |= option == OPTION_JSON;
		check |= option == OPTION_CHECK;
	}
	if (argc - optind != 1)
		return bad_usage(&dump_command, "name one file");
	return dump(argv[optind], as_json, check);
}

const struct command dump_command = {"dump", "list or check a jitdump, journal or perf map", help, run};
