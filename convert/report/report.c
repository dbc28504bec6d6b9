#include "convert/report/report.h"

#include "common/base/clock.h"

void report_read(struct profile *profile, struct report_notes *notes, struct input *input, bool keeps_idle)
{
	const struct selection_options *filters = input->selection.options;
	bool has_whole_threads = !filters->includes.count && !filters->excludes.count && !filters->waits;
	for (const struct sample *sample; (sample = input_next_sample(input));) {
		if (sample->wait == WAIT_IDLE && !keeps_idle)
			notes->idle_time += sample->weight;
		else
			profile_add(profile, input, sample);
		if (has_whole_threads)
			stalls_add(&notes->stalls, profile, input, sample);
	}
	stalls_finish(&notes->stalls);
	profile_end_input(profile, input);
}

void report_notes_free(struct report_notes *notes)
{
	stalls_free(&notes->stalls);
}

struct ranking report_rank_lines(const struct tally *tally, bool is_own, size_t limit)
{
	struct ranking lines = is_own ? vector_rank_by(&tally->whole_lines, own)
	                              : vector_rank_by(&tally->whole_lines, called);
	lines.count = MIN(lines.count, limit);
	return lines;
}

static int compare_groups(const void *left, const void *right)
{
	const struct thread_group *a = left, *b = right;
	return COMPARE(b->weight, a->weight) ?: COMPARE(a->track, b->track);
}

struct thread_groups report_group_threads(const struct report *report, bool sums_pools)
{
	CLEANUP(int_map_free) struct int_map by_pool = {0};
	struct thread_groups groups = {0};
	vector_each (count, &report->tally->tracks) {
		const struct track *track = &report->profile->tracks.items[count->track];
		size_t number = sums_pools && track->pool ? int_map_get(&by_pool, track->pool) : 0;
		if (!count->weight)
			continue;
		if (!number) {
			vector_push(&groups, (struct thread_group){track});
			int_map_set(&by_pool, track->pool, number = groups.count);
		}
		struct thread_group *group = &groups.items[number - 1];
		group->weight += count->weight;
		group->threads++;
		group->spans_processes |= track->pid != group->track->pid;
	}
	vector_sort(&groups, compare_groups);
	return groups;
}

struct ranking report_rank_runtimes(const struct report *report)
{
	return rank_items(report->tally->runtimes, report->profile->lacks_runtimes ? 0 : RUNTIME_COUNT,
	                  sizeof(struct runtime_count), offsetof(struct runtime_count, weight));
}

const char *report_source_line(const struct report *report, uint32_t file, uint32_t line)
{
	const struct source_text *source = line ? sources_find(report->sources, file) : NULL;
	const char *text = source && source->may_have_changed ? NULL : source_text_line(source, line);
	return text ? text + strspn(text, " \t") : "";
}

uint64_t report_rate(const struct report *report, uint64_t amount)
{
	uint64_t length = input_time_range(report->input).length;
	return length ? MIN((unsigned __int128)amount * SECOND / length, UINT64_MAX) : 0;
}
