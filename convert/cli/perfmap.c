#include "convert/cli/cli.h"
#include "convert/write/perf_map.h"

enum { OPTION_LAST = OPTION_FIRST_OWN };

static const char help[] =
	"Usage: jitstack perfmap [-o FILE] [--last] DUMP\n\n"
	"Writes a perf map from a jitdump, for tools that read only those: a line for each load\n"
	"and move, oldest first.\n\n"
	"  -o, --output FILE    write here, not to standard output\n"
	"      --last           keep only each address's last owner, so that no lines overlap\n\n"
	"Example:\n"
	"  jitstack perfmap -o /tmp/perf-4711.map jit-4711.dump\n";

static struct error *write_map(const char *path, const char *output_path, bool last_only)
{
	CLEANUP(jitdump_close) struct jitdump dump;
	CLEANUP(output_close) struct output output = {0};
	CLEANUP(warnings_free) struct warnings warnings = {0};
	struct error *error = jitdump_open(&dump, path);
	error = error ?: refuse_to_replace(output_path, dump.framed.file.fd) ?: output_open(&output, output_path, 0666);
	if (error)
		return error;
	jitdump_index(&dump, &warnings);
	write_perf_map(&output, &dump, last_only);
	report_warnings(&warnings);
	return finish_progress() ?: output_commit(&output);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {{"output", required_argument, NULL, 'o'},
	                                        {"last", no_argument, NULL, OPTION_LAST},
	                                        HELP_OPTION,
	                                        {0}};
	const char *output = NULL;
	bool last_only = false;
	for (int option; (option = next_option(&perfmap_command, argc, argv, ":ho:", options)) != -1;) {
		if (option == 'o')
			output = optarg;
		else
			last_only = true;
	}
	if (argc - optind != 1)
		return bad_usage(&perfmap_command, "name one jitdump");
	defer_interrupts();
	return report(write_map(argv[optind], output, last_only));
}

const struct command perfmap_command = {"perfmap", "write a perf map from a jitdump", help, run};
