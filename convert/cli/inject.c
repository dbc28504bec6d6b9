#include "convert/write/inject/inject.h"

#include <sys/stat.h>

#include "convert/cli/cli.h"
#include "convert/write/numbers.h"

static const char help[] =
	"Usage: jitstack inject [--jit] [-f] [-v] [--jit-dir DIR] [--symfs DIR] -i IN -o OUT\n\n"
	"Does the job of `perf inject --jit`: writes a perf.data in which stock perf can name JIT code.\n"
	"The ELF files for the sampled code go to the folder OUT.jit.\n\n"
	"  -i, --input IN       the recording; - or no option means standard input\n"
	"  -o, --output OUT     the new recording; - or no option means standard output, in the pipe format\n"
	"  -v, --verbose        say which files were read and written\n"
	"  -j, --jit            accepted as in perf; it is what this command always does\n"
	"  -f, --force          accepted as in perf; jitstack never refuses a file for its owner\n" SESSION_OPTIONS_HELP
	"\nExamples:\n"
	"  jitstack inject --jit -i perf.data -o perf.jit.data && perf report -i perf.jit.data\n"
	"  perf record -k 1 -g -o - ./app | jitstack inject | perf script -i -\n";

static void report_files(const struct session *session, const struct shard_folder *folder,
                         struct inject_totals totals)
{
	vector_each (opened, &session->resolver.space.files.sources)
		if (opened->source && opened->source->claimed)
			say("read %s, with %zu entr%s", opened->source->path, opened->source->entry_count,
			    opened->source->entry_count == 1 ? "y" : "ies");
	say("wrote %zu sampled function%s to %zu ELF file%s in %s", totals.functions,
	    plural(totals.functions), totals.shards, plural(totals.shards), folder->path);
}

static struct error *run_inject(const char *input, const char *output_path,
                                const struct session_options *options, bool verbose)
{
	CLEANUP(session_close) struct session session;
	CLEANUP(output_close) struct output output = {0};
	CLEANUP(shard_folder_close) struct shard_folder folder = {0};
	struct inject_totals totals = {0};
	struct error *error = session_open(&session, input, options);
	error = error ?: refuse_to_replace(output_path, session.source->file->fd);
	error = error ?: output_open(&output, output_path, S_IRUSR | S_IWUSR);
	error = error ?: output_refuse_terminal(&output);
	error = error ?: shard_folder_open(&folder, &output);
	error = error ?: inject(&session, &output, &folder, &totals);
	/* The folder goes first, so that the recording never stands without its files. */
	error = error ?: finish_progress() ?: output_check(&output) ?: shard_folder_commit(&folder) ?: output_commit(&output);
	if (error)
		return error;
	if (verbose)
		report_files(&session, &folder, totals);
	report_session(&session);
	return NULL;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"input", required_argument, NULL, 'i'},
		{"output", required_argument, NULL, 'o'},
		{"verbose", no_argument, NULL, 'v'},
		{"jit", no_argument, NULL, 'j'},
		{"force", no_argument, NULL, 'f'},
		SESSION_OPTIONS,
		HELP_OPTION,
		{0},
	};
	CLEANUP(session_options_free)
	struct session_options session = {.needs = {.lines = true},
	                                  .jit_frames_only = true,
	                                  .machine_frames_only = true,
	                                  .on_progress = show_progress};
	const char *input = "-", *output = "-";
	bool verbose = false;
	for (int option; (option = next_option(&inject_command, argc, argv, ":hi:o:vjf", options)) != -1;) {
		if (option == 'i')
			input = optarg;
		else if (option == 'o')
			output = optarg;
		else if (option == 'v')
			verbose = true;
		else if (option != 'j' && option != 'f')
			take_session_option(&session, option);
	}
	if (optind < argc)
		return bad_usage(&inject_command, "unexpected argument %s: name the input with -i",
		                 argv[optind]);
	defer_interrupts();
	/* Each library and dump of a recording stays open, and there may be thousands. */
	allow_many_files();
	return report(run_inject(input, output, &session, verbose));
}

const struct command inject_command = {"inject", "write a perf.data in which stock perf can name JIT code",
                                       help, run};
