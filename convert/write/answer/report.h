/* The report: where a profile's time went, for a person or as JSON. */
#pragma once

#include "convert/profile/sources.h"
#include "convert/profile/tally.h"
#include "convert/write/output.h"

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
static inline struct ranking report_rank_lines(const struct report *report, bool is_own)
{
	const struct tally *tally = report->tally;
	struct ranking lines = is_own ? vector_rank_by(&tally->whole_lines, own)
	                              : vector_rank_by(&tally->whole_lines, called);
	lines.count = MIN(lines.count, report->limit);
	return lines;
}

/* A line's text without its indentation; empty if the source is not found, or is newer than the recording. */
static inline const char *report_source_line(const struct report *report, const struct line_count *line)
{
	const struct source_text *source = sources_find(report->sources, line->file);
	const char *text = source_is_newer(report->sources, source) ? "" : source_text_line(source, line->line) ?: "";
	return text + strspn(text, " \t");
}
