#include "convert/cli/reading.h"
#include "convert/write/format.h"

enum { OPTION_DEBUG_FILES = OPTION_FIRST_OF_COMMAND };
/* Folded stacks may count nanoseconds or bytes, and a line for each of those would fill a disk. */
enum { MOST_SAMPLES_OF_A_STACK = 10000000 };

static const char help[] =
	"Usage: jitstack convert [-f FORMAT] [-o FILE] [--jit-dir DIR] [--symfs DIR] [FILTER]... [INPUT]\n\n"
	"Turns a recording into a page to explore, or into stacks for another tool.\n" INPUT_HELP "\n"
	"  -f, --format FORMAT  html, svg, folded, jsonl, script, pprof, firefox, speedscope or trace; without\n"
	"                       it the output's extension decides, or else it is folded\n"
	"  -o, --output FILE    write here, not to standard output; gzipped if the name ends in .gz\n"
	"      --debug-files    read separate debug files for inlined native functions in folded stacks too\n" READING_OPTIONS_HELP
	"\nExamples:\n"
	"  jitstack convert -o profile.html\n"
	"  jitstack convert --thread main --time 10- -o warm.pprof\n"
	"  jitstack convert -f jsonl --jit-dir dumps/ perf.data | jq -r '.frames[0].name'\n"
	"  perf record -k 1 -g -o - ./app | jitstack convert - > stacks.folded\n";

struct conversion {
	struct reading reading;
	struct shaping_options view;
	bool shows_idle;
	const struct format *format;
	const char *input_path, *output_path;
};

static struct error *stream_samples(struct input *input, const struct format *format, struct writing *writing)
{
	struct error *error = NULL;
	input->skips_work = true;
	for (const struct sample *sample; !writing->output->failure && (sample = input_next_sample(input));) {
		uint64_t repeats = format->prints_each_sample ? sample->count : 1;
		if (repeats > MOST_SAMPLES_OF_A_STACK) {
			error = error_new(input->name,
			                  "a stack has over %d samples, too many for %s to print each",
			                  MOST_SAMPLES_OF_A_STACK, format->name);
			break;
		}
		while (repeats--)
			format->add(writing, sample);
	}
	error = error ?: finish_reading(input);
	if (error)
		output_abandon(writing->output);
	format->finish(writing);
	return error;
}

static struct error *write_whole(struct input *input, const struct conversion *conversion,
                                 struct writing *writing)
{
	CLEANUP(profile_free)
	struct profile profile = {.keeps_moments = conversion->format->needs_moments,
	                          .keeps_columns = conversion->format->needs_columns,
	                          .own = &conversion->reading.own};
	CLEANUP(sources_free) struct sources sources = {0};
	profile_read(&profile, input);
	struct error *error = finish_reading(input);
	if (error)
		return error;
	sources_init(&sources, &conversion->reading.sources, &profile, input);
	struct writing whole = *writing;
	whole.profile = &profile;
	whole.sources = &sources;
	conversion->format->write(&whole);
	buffer_free(&whole.text);
	report_sources_in_page(&sources);
	return finish_progress();
}

static struct error *open_output(struct output *output, const struct conversion *conversion,
                                 const struct input *input)
{
	const char *path = conversion->output_path;
	struct error *error = refuse_to_replace(path, input->fd) ?: output_open(output, path, 0666);
	if (error || (!conversion->format->is_always_gzipped && !path_has_extension(path ?: "", "gz")))
		return error;
	return output_refuse_terminal(output) ?: output_compress(output);
}

static struct error *convert(const struct conversion *conversion)
{
	const struct format *format = conversion->format;
	CLEANUP(input_close) struct input input;
	CLEANUP(output_close) struct output output = {0};
	struct error *error = input_open(&input, conversion->input_path, &conversion->reading.input);
	error = error ?: open_output(&output, conversion, &input);
	if (error)
		return error;
	AUTO_FREE void *state = xcalloc(1, MAX(format->state_size, 1));
	struct writing writing = {&output,
	                          &input,
	                          input.table,
	                          input.name,
	                          .state = state,
	                          .view = conversion->view,
	                          .shows_idle = conversion->shows_idle};
	error = format->write ? write_whole(&input, conversion, &writing)
	                      : stream_samples(&input, format, &writing);
	buffer_free(&writing.text);
	error = error ?: output_commit(&output);
	if (!error)
		report_input(&input);
	return error;
}

/* The page has all the frames, and starts with the view that the user chose. */
static void suit_to_format(struct conversion *conversion, bool debug_files)
{
	const struct format *format = conversion->format;
	struct input_options *input = &conversion->reading.input;
	conversion->view = input->shaping;
	conversion->shows_idle = !input->selection.hides_idle;
	input->session.needs.lines = format->needs.lines || input->shaping.by_line;
	input->session.needs.native_detail = debug_files ? DETAIL_DEBUG_FILES : format->needs.native_detail;
	input->session.keeps_idle_periods = format->needs_idle_periods;
	if (!conversion->reading.plumbing_is_chosen || format->plumbing == PLUMBING_MARKED)
		input->shaping.plumbing = format->plumbing;
	input->selection.hides_idle &= !format->keeps_idle_waits;
	if (format->has_lines_and_tiers)
		input->shaping.by_line = input->shaping.by_tier = false;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"format", required_argument, NULL, 'f'},
		{"output", required_argument, NULL, 'o'},
		{"debug-files", no_argument, NULL, OPTION_DEBUG_FILES},
		READING_OPTIONS,
		{0},
	};
	CLEANUP(reading_free) struct reading reading = reading_begin();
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
			take_reading_option(&convert_command, &reading, option);
	}
	const struct format *format =
		format_name ? format_by_name(format_name) : format_for_path(output ?: "");
	if (!format)
		return bad_usage(&convert_command, "unknown format %s", format_name);
	const char *input = input_argument(&convert_command, argv + optind);
	struct conversion conversion = {reading, .format = format, input, output};
	suit_to_format(&conversion, debug_files);
	defer_interrupts();
	return report(convert(&conversion));
}

const struct command convert_command = {
	"convert", "turn a recording into a page to explore, or into another tool's format", help, run};
