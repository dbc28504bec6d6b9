#include "convert/report/report.h"

struct ranking report_rank_lines(const struct report *report, bool is_own)
{
	const struct tally *tally = report->tally;
	struct ranking lines = is_own ? vector_rank_by(&tally->whole_lines, own)
	                              : vector_rank_by(&tally->whole_lines, called);
	lines.count = MIN(lines.count, report->limit);
	return lines;
}

struct ranking report_rank_runtimes(const struct report *report)
{
	return rank_items(report->tally->runtimes, report->profile->lacks_runtimes ? 0 : RUNTIME_COUNT,
	                  sizeof(struct runtime_count), offsetof(struct runtime_count, weight));
}

const char *report_source_line(const struct report *report, const struct line_count *line)
{
	const struct source_text *source = sources_find(report->sources, line->file);
	const char *text = source && source->may_have_changed ? NULL : source_text_line(source, line->line);
	return text ? text + strspn(text, " \t") : "";
}
