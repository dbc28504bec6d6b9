#include "convert/cli/reading.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/io/file.h"
#include "convert/record/store/folder.h"
#include "convert/write/numbers.h"

enum { USUAL_ROWS = 10 };

/* Page faults and misses in the TLB are a tenth of the time. So the start of the heap is made in one piece,
 * which may get huge pages, unless address space is limited. */
static void use_huge_pages(void)
{
#ifdef M_TOP_PAD
	enum { HUGE_PART = 128 << 20, LARGEST_BLOCK = 8 << 20, USUAL_PAD = 128 << 10 };
	struct rlimit room;
	if (getrlimit(RLIMIT_AS, &room) || room.rlim_cur != RLIM_INFINITY)
		return;
	uintptr_t start = ALIGN_UP((uintptr_t)sbrk(0), getpagesize());
	mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_PART);
	mallopt(M_TOP_PAD, HUGE_PART);
	void *volatile block = malloc(LARGEST_BLOCK / 2);
	free(block);
	mallopt(M_TOP_PAD, USUAL_PAD);
	madvise((void *)start, ALIGN_UP((uintptr_t)sbrk(0), getpagesize()) - start, MADV_HUGEPAGE);
#endif
}

struct reading reading_begin(void)
{
	use_huge_pages();
	/* Each library and dump of a recording stays open, and there may be thousands. */
	allow_many_files();
	return (struct reading){
		.input = {.session = {.needs = {true, DETAIL_DEBUG_FILES}, .on_progress = show_progress},
	                  .selection.hides_idle = true,
	                  .shaping.plumbing = PLUMBING_FOLDED}};
}

static void take_split(const struct command *command, struct shaping_options *shaping)
{
	for (char *rest = optarg, *how; (how = strsep(&rest, ","));) {
		if (!text_equal(how, "line") && !text_equal(how, "tier"))
			exit(bad_usage(command, "--split takes line, tier or line,tier, not '%s'", how));
		*(text_equal(how, "line") ? &shaping->by_line : &shaping->by_tier) = true;
	}
}

void take_reading_option(const struct command *command, struct reading *reading, int option)
{
	struct shaping_options *shaping = &reading->input.shaping;
	if (option == OPTION_MANAGED) {
		shaping->managed_only = true;
	} else if (option == OPTION_NO_ASYNC) {
		shaping->without_async = true;
	} else if (option == OPTION_SPLIT) {
		take_split(command, shaping);
	} else if (option == OPTION_PLUMBING || option == OPTION_NO_PLUMBING) {
		shaping->plumbing = option == OPTION_PLUMBING ? PLUMBING_SHOWN : PLUMBING_FOLDED;
		reading->plumbing_is_chosen = true;
	} else if (option == OPTION_OWN) {
		take_pattern(command, &reading->own.patterns);
	} else if (option == OPTION_SOURCE_DIR) {
		vector_push(&reading->sources.folders, folder_argument(optarg));
		vector_push(&reading->own.source_folders, *vector_last(&reading->sources.folders));
	} else if (option == OPTION_NO_SOURCE) {
		reading->sources.is_off = true;
	} else if (!take_selection_option(command, &reading->input.selection, option)) {
		take_session_option(&reading->input.session, option);
	}
}

void reading_free(struct reading *reading)
{
	input_options_free(&reading->input);
	vector_free(&reading->sources.folders);
	patterns_free(&reading->own.patterns);
	vector_free(&reading->own.source_folders);
}

const char *input_argument(const struct command *command, char **words)
{
	if (words[0] && words[1])
		exit(bad_usage(command, "there is more than one input"));
	if (words[0])
		return words[0];
	if (!access(DEFAULT_RECORDING, F_OK))
		return DEFAULT_RECORDING;
	if (access("perf.data", F_OK))
		exit(report(error_with_remedy(
			error_new(NULL, "this folder has neither " DEFAULT_RECORDING " nor perf.data"),
			"name the input, or make one with `jitstack record`")));
	return "perf.data";
}

struct error *finish_reading(struct input *input)
{
	return finish_progress() ?: input_finish(input);
}

void report_input_briefly(const struct input *input)
{
	AUTO_FREE char *left_out = selection_describe(&input->selection);
	report_warnings(&input->session.warnings);
	if (left_out)
		say("%s: %s", input->name, left_out);
}

void report_input(const struct input *input)
{
	AUTO_FREE char *summary = input_describe(input);
	report_warnings(&input->session.warnings);
	say_lines(summary);
}

void report_sources_in_page(const struct sources *sources)
{
	if (sources->texts.count)
		say("the page has source code from %zu file%s; --no-source leaves it out",
		    sources->texts.count, plural(sources->texts.count));
}

size_t limit_argument(const struct command *command, const char *text)
{
	return (size_t)number_argument(command, "the limit", text, 0, INT32_MAX) ?: SIZE_MAX;
}

size_t rows_to_show(size_t limit, bool as_json)
{
	if (limit)
		return limit;
	return as_json ? SIZE_MAX : USUAL_ROWS;
}
