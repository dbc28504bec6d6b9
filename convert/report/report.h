/* The report: where a profile's time went, for a person or as JSON. */
#pragma once

#include "convert/analysis/sources.h"
#include "convert/analysis/tally.h"
#include "convert/io/output.h"

struct report {
	const struct input *input;
	const struct profile *profile;
	const struct tally *tally;
	struct sources *sources;
	size_t limit; /* of the rows of each list */
};

void report_write_text(const struct report *report, struct output *output);
void report_write_json(const struct report *report, struct output *output);

/* The hottest of the user's own lines, or of the others. */
struct ranking report_rank_lines(const struct report *report, bool is_own);
/* Empty if the input does not tell runtimes apart. */
struct ranking report_rank_runtimes(const struct report *report);
/* A line's text without its indentation; empty if the source is not found, or is newer than the recording. */
const char *report_source_line(const struct report *report, const struct line_count *line);
