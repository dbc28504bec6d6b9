#include "convert/analysis/function_query.h"
#include "convert/cli/reading.h"
#include "convert/report/annotation.h"

enum { OPTION_ALL = OPTION_FIRST_OF_COMMAND, OPTION_INTEL, OPTION_NO_CODE };

static const char help[] =
	"Usage: jitstack annotate [--all] [--intel] [--no-code] [FILTER]... FUNCTION [INPUT]\n\n"
	"Shows a function's source, and the machine code of each compiled version, with their samples.\n"
	"FUNCTION is its name, or the end or any part of it. A signature, @FILE or @FILE:LINE may follow.\n" INPUT_HELP
	"\n"
	"      --all            show every instruction of every version, and not just those near samples\n"
	"      --intel          use Intel's syntax, not AT&T's\n"
	"      --no-code        show only the source\n" READING_OPTIONS_HELP "\nExamples:\n"
	"  jitstack annotate Cart.total\n"
	"  jitstack annotate --source-dir src 'shop.Cart.total(int)' tests.rec\n"
	"  jitstack annotate --no-code '(anonymous)@cart.ts:12'\n";

struct request {
	const char *query, *path;
	struct reading reading;
	bool shows_all, in_intel_syntax, without_code;
};

/* Every function that has samples, by its total of the main event. */
static struct ranking rank_functions(const struct tallies *tallies)
{
	struct ranking ranking = vector_rank_by(&tallies->items->functions, total);
	vector_each (count, &tallies->items->functions)
		if (!count->total)
			vector_push(&ranking, count);
	return ranking;
}

/* Sets the annotation's function, or lists those that may be meant. Returns the exit status. */
static int choose_function(struct annotation *annotation, const char *query)
{
	AUTO_RANKING by_total = rank_functions(annotation->tallies);
	CLEANUP(free_indirect) VECTOR(const struct function *) best = {0};
	unsigned best_match = 1;
	vector_each (item, &by_total) {
		const struct function *function =
			&annotation->profile->functions
				 .items[((const struct function_count *)*item)->function];
		unsigned match = function_match(annotation->profile, function, query);
		best.count = match > best_match ? 0 : best.count;
		best_match = MAX(match, best_match);
		if (match == best_match)
			vector_push(&best, function);
	}
	if (!best.count)
		return report(error_with_remedy(
			error_new(annotation->input->name, "no sampled function matches '%s'", query),
			"`jitstack report -n 0` lists them"));
	annotation->function = best.items[0] - annotation->profile->functions.items;
	if (best.count == 1)
		return STATUS_DONE;
	say("'%s' matches %zu functions; name one of them:", query, best.count);
	annotation->terminal = (struct terminal){stderr, SIZE_MAX};
	list_candidates(annotation, best.items, best.count);
	return STATUS_FAILED;
}

static int show(const struct request *request, struct input *input, struct profile *profile,
                struct hot_code *hot)
{
	CLEANUP(output_close) struct output output;
	CLEANUP(tallies_free) struct tallies tallies = tally_each_event(profile);
	CLEANUP(sources_free) struct sources sources;
	sources_init(&sources, &request->reading.sources, profile, input);
	report_input_briefly(input);
	struct error *error = output_open(&output, NULL, 0);
	if (error)
		return report(error);
	struct annotation annotation = {terminal_over(output.stream),
	                                input,
	                                profile,
	                                &profile->strings,
	                                &tallies,
	                                tallies.items,
	                                &sources,
	                                .shows_all = request->shows_all,
	                                request->in_intel_syntax};
	if (choose_function(&annotation, request->query) != STATUS_DONE)
		return STATUS_FAILED;
	while (annotation.tally < vector_last(&tallies) &&
	       !annotation.tally->functions.items[annotation.function].total)
		annotation.tally++;
	annotate_source(&annotation);
	if (!request->without_code) {
		hot_code_find_versions(hot, profile, annotation.function, annotation.tally->event);
		annotate_code(&annotation, hot);
	}
	return report(output_commit(&output));
}

static int annotate(const struct request *request)
{
	CLEANUP(input_close) struct input input;
	CLEANUP(profile_free) struct profile profile = {0};
	CLEANUP(hot_code_free) struct hot_code hot = {request->query};
	struct error *error = input_open(&input, request->path, &request->reading.input);
	if (error)
		return report(error);
	for (const struct sample *sample; (sample = input_next_sample(&input));) {
		profile_add(&profile, &input, sample);
		hot_code_add(&hot, &profile, sample);
	}
	profile_end_input(&profile, &input);
	error = finish_reading(&input);
	return error ? report(error) : show(request, &input, &profile, &hot);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"all", no_argument, NULL, OPTION_ALL},
		{"intel", no_argument, NULL, OPTION_INTEL},
		{"no-code", no_argument, NULL, OPTION_NO_CODE},
		READING_OPTIONS,
		{0},
	};
	CLEANUP(reading_free) struct reading reading = reading_begin();
	struct request request = {0};
	for (int option; (option = next_option(&annotate_command, argc, argv, ":h", options)) != -1;) {
		if (option == OPTION_ALL)
			request.shows_all = true;
		else if (option == OPTION_INTEL)
			request.in_intel_syntax = true;
		else if (option == OPTION_NO_CODE)
			request.without_code = true;
		else
			take_reading_option(&annotate_command, &reading, option);
	}
	if (optind == argc || !*argv[optind])
		return bad_usage(&annotate_command, "name a function");
	/* An annotation is by line and by tier anyway. */
	reading.input.shaping.by_line = reading.input.shaping.by_tier = false;
	request.query = argv[optind];
	request.path = input_argument(&annotate_command, argv + optind + 1);
	request.reading = reading;
	return annotate(&request);
}

const struct command annotate_command = {
	"annotate", "show a function's source and machine code with their samples", help, run};
