#include "common/base/text.h"
#include "convert/cli/reading.h"
#include "convert/profile/frame_label.h"
#include "convert/report/difference.h"
#include "convert/write/format.h"

enum { OPTION_JSON = OPTION_FIRST_OF_COMMAND, OPTION_ABSOLUTE, OPTION_SHARES, OPTION_FAIL_ABOVE };
enum { MOST_PERCENT = 1000000 };

static const char help[] =
	"Usage: jitstack diff [-o FILE] [--absolute | --shares] [--fail-above PERCENT] [--json] [FILTER]... BEFORE AFTER\n\n"
	"Shows how the total changed, which functions grew and which shrank, and which changes are noise.\n"
	"Two commands that ran to their end are compared by time, and other recordings by shares.\n"
	"BEFORE and AFTER are recordings, stored JSON Lines or folded stacks.\n\n"
	"  -o, --output FILE    also write a differential flame graph (.html, .svg) or the table (.json, .txt)\n"
	"      --absolute       compare times, or bytes: for two runs of the same amount of work\n"
	"      --shares         compare shares of each profile: for runs that did more or less work\n"
	"      --fail-above PERCENT\n"
	"                       exit with 1 if anything compared grew beyond noise, and by over this many points\n"
	"  -n, --limit ROWS     of each list; 0 for all (default: 10, and all in JSON)\n"
	"      --json           write one JSON document in place of the table\n" READING_OPTIONS_HELP
	"\nExamples:\n"
	"  jitstack diff jitstack.rec.1 jitstack.rec\n"
	"  jitstack diff -o diff.html main.jsonl branch.jsonl\n"
	"  jitstack diff --fail-above 5 baseline.jsonl.gz jitstack.rec\n";

typedef void form_writer(const struct difference *difference, struct output *output);

struct request {
	struct reading reading;
	char **paths;
	const char *output_path;
	form_writer *write_file, *write_table;
	size_t limit;
	enum { BY_EXTENT, BY_AMOUNTS, BY_SHARES } measure;
	double allowed_growth; /* negative for any */
};

static form_writer *form_by_extension(const char *path)
{
	static const struct {
		const char *extension;
		form_writer *write;
	} forms[] = {{"html", difference_write_html},
	             {"htm", difference_write_html},
	             {"svg", difference_write_svg},
	             {"json", difference_write_json},
	             {"txt", difference_write_text}};
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (path_has_extension(path, forms[i].extension))
			return forms[i].write;
	return NULL;
}

static struct error *write_form(const struct request *request, struct difference difference,
                                form_writer *write, const char *path)
{
	CLEANUP(output_close) struct output output;
	struct error *error = output_open(&output, path, 0666);
	difference.limit = rows_to_show(request->limit, write == difference_write_json);
	if (!error)
		write(&difference, &output);
	return error ?: finish_progress() ?: output_commit(&output);
}

/* Whether an allocation is in a function or in a builtin that it calls depends on the tier that runs it. */
static struct sample from_allocating_line(struct sample sample, const struct frame_table *table)
{
	for (size_t i = 0; i < sample.frames.count; i++) {
		const struct frame *frame = frame_table_get(table, sample.frames.items[i].id);
		if (frame->line && runtime_is_managed(frame->runtime)) {
			sample.frames.items += i;
			sample.frames.count -= i;
			break;
		}
	}
	return sample;
}

/* Waits for a processor, and those whose stack was missed, say more of the machine than of the code. They are
 * left out unless kinds were asked for, and their time is returned. */
static uint64_t read_side(struct profile *profile, struct input *input)
{
	uint64_t left_out = 0;
	for (const struct sample *sample; (sample = input_next_sample(input));) {
		bool is_of_machine = sample->wait == WAIT_RUNNABLE || (sample->wait && sample->is_accounted);
		struct sample kept = events_find(input->events, sample->event).unit == UNIT_BYTES
		                             ? from_allocating_line(*sample, input->table)
		                             : *sample;
		if (is_of_machine && !input->selection.options->waits)
			left_out += sample->weight;
		else
			profile_add(profile, input, &kept);
	}
	profile_end_input(profile, input);
	return left_out;
}

/* Folded stacks lack some of the frames that another kind of input has, which must not pass for a change. */
static struct error *read_both(const struct request *request, struct input *inputs,
                               struct difference *difference)
{
	struct error *error = NULL;
	for (enum side side = 0; side < SIDE_COUNT && !error; side++) {
		error = input_open(&inputs[side], request->paths[side], &request->reading.input);
		error = error ?: refuse_to_replace(request->output_path, inputs[side].fd);
	}
	for (enum side side = 0; side < SIDE_COUNT && !error; side++) {
		if (inputs[!side].kind == INPUT_FOLDED)
			input_match_folded(&inputs[side]);
		difference->runnable_time[side] = read_side(difference->profile, &inputs[side]);
		error = finish_reading(&inputs[side]);
		if (!error)
			report_input_briefly(&inputs[side]);
	}
	return error;
}

/* A side that does not tell its extent is taken to be like the other, if it has weights to compare. */
static bool compares_amounts(const struct request *request, const struct input *inputs)
{
	if (request->measure != BY_EXTENT)
		return request->measure == BY_AMOUNTS;
	bool has_whole_run = false;
	for (const struct input *input = inputs; input < inputs + SIDE_COUNT; input++) {
		if (input_extent(input) == RUN_PART ||
		    (input->kind != INPUT_RECORDING && !input->stored.weight))
			return false;
		has_whole_run |= input_extent(input) == RUN_WHOLE;
	}
	return has_whole_run;
}

static bool has_recorded(const struct input *input, const char *name)
{
	vector_each (event, input->events)
		if (text_equal(frame_table_text(input->table, event->name), name))
			return true;
	return false;
}

static void compare_other_events(struct difference *difference)
{
	const struct profile *profile = difference->profile;
	vector_each (event, &profile->events) {
		const char *name = profile_text(profile, event->name);
		bool has_samples = profile_main_event(profile, BEFORE, event->name) == event->name ||
		                   profile_main_event(profile, AFTER, event->name) == event->name;
		if (has_samples && event->name != difference->comparison->tallies[BEFORE].event &&
		    has_recorded(&difference->inputs[BEFORE], name) &&
		    has_recorded(&difference->inputs[AFTER], name))
			vector_push(&difference->others,
			            compare_other_event(difference->comparison, event->name));
	}
}

static struct error *refuse_growth(const struct comparison *comparison, const struct change *worst,
                                   double allowed)
{
	const struct profile *profile = comparison->profile;
	enum event_kind kind = profile_event(profile, comparison->tallies[BEFORE].event).kind;
	return error_new(
		NULL, "%s grew from %.1f%% to %.1f%% of the %s, by more than the %g that --fail-above allows",
		worst == &comparison->total ? "the total" : function_title(profile, worst->function),
		worst->percent[BEFORE], worst->percent[AFTER], event_kind_noun(kind) ?: "samples", allowed);
}

/* A function, in whichever event, says more than a total. */
static struct error *check_growth(const struct difference *difference, double allowed)
{
	const struct comparison *of_worst = difference->comparison;
	const struct change *worst = comparison_growth_above(of_worst, allowed);
	vector_each (other, &difference->others) {
		const struct change *found = comparison_growth_above(other, allowed);
		if (found && (!worst || worst == &of_worst->total)) {
			of_worst = other;
			worst = found;
		}
	}
	return allowed >= 0 && worst ? refuse_growth(of_worst, worst, allowed) : NULL;
}

static struct error *write_and_check(const struct request *request, const struct difference *difference)
{
	struct error *error = request->write_file ? write_form(request, *difference, request->write_file,
	                                                       request->output_path)
	                                          : NULL;
	if (!error)
		report_sources_in_page(difference->sources);
	return error ?: write_form(request, *difference, request->write_table, NULL) ?: check_growth(difference, request->allowed_growth);
}

static struct error *compare(const struct request *request, struct input *inputs)
{
	CLEANUP(profile_free) struct profile profile = {.own = &request->reading.own};
	CLEANUP(comparison_free) struct comparison comparison = {0};
	CLEANUP(sources_free) struct sources sources = {0};
	struct difference difference = {&comparison, &profile, inputs, .sources = &sources};
	struct error *error =
		read_both(request, inputs, &difference)
			?: compare_sides(&comparison, &profile, compares_amounts(request, inputs));
	if (error)
		return error;
	AUTO_FREE char *title = xformat("%s \u2192 %s", inputs[BEFORE].name, inputs[AFTER].name);
	difference.title = title;
	sources_init(&sources, &request->reading.sources, &profile, &inputs[AFTER]);
	compare_other_events(&difference);
	error = write_and_check(request, &difference);
	vector_each (other, &difference.others)
		comparison_free(other);
	vector_free(&difference.others);
	return error;
}

static void take_option(struct request *request, int option)
{
	if (option == 'o') {
		request->output_path = optarg;
		request->write_file = form_by_extension(optarg);
		if (!request->write_file)
			exit(bad_usage(&diff_command,
			               "the output's name must end in .html, .svg, .json or .txt"));
	} else if (option == 'n') {
		request->limit = limit_argument(&diff_command, optarg);
	} else if (option == OPTION_JSON) {
		request->write_table = difference_write_json;
	} else if (option == OPTION_ABSOLUTE || option == OPTION_SHARES) {
		request->measure = option == OPTION_SHARES ? BY_SHARES : BY_AMOUNTS;
	} else if (option == OPTION_FAIL_ABOVE) {
		AUTO_FREE char *number = xmemdup(optarg, strlen(optarg) - text_ends_with(optarg, "%"));
		request->allowed_growth =
			number_argument(&diff_command, "the percentage", number, 0, MOST_PERCENT);
	} else {
		take_reading_option(&diff_command, &request->reading, option);
	}
}

static void request_free(struct request *request)
{
	reading_free(&request->reading);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"output", required_argument, NULL, 'o'},
		{"limit", required_argument, NULL, 'n'},
		{"json", no_argument, NULL, OPTION_JSON},
		{"absolute", no_argument, NULL, OPTION_ABSOLUTE},
		{"shares", no_argument, NULL, OPTION_SHARES},
		{"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
		READING_OPTIONS,
		{0},
	};
	CLEANUP(request_free)
	struct request request = {reading_begin(), .write_table = difference_write_text,
	                          .allowed_growth = -1};
	for (int option; (option = next_option(&diff_command, argc, argv, ":ho:n:", options)) != -1;)
		take_option(&request, option);
	request.paths = argv + optind;
	if (argc - optind != SIDE_COUNT)
		return bad_usage(&diff_command, "name two profiles, the earlier first");
	if (text_equal(request.paths[BEFORE], "-") && text_equal(request.paths[AFTER], "-"))
		return bad_usage(&diff_command, "only one profile can come from standard input");
	struct input inputs[SIDE_COUNT] = {0};
	defer_interrupts();
	int status = report(compare(&request, inputs));
	input_close(&inputs[BEFORE]);
	input_close(&inputs[AFTER]);
	return status;
}

const struct command diff_command = {"diff", "show what grew and shrank between two profiles", help, run};
