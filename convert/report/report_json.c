/* Its fields are a contract: see docs/reports.md. */
#include "convert/analysis/label_groups.h"
#include "convert/report/phrases.h"
#include "convert/report/report.h"

static void put_tiers(struct json_stream *json, const struct report *report, struct tier_counts tiers)
{
	json_open(json, "tiers", '[');
	vector_each (tier, &tiers) {
		json_open(json, NULL, '{');
		json_put_text(json, "tier", profile_text(report->profile, tier->tier));
		json_put_count(json, "samples", weight_in_whole_samples(tier->weight, &report->tally->all));
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_lines(struct json_stream *json, const struct report *report, bool is_own)
{
	AUTO_RANKING lines = report_rank_lines(report->tally, is_own, report->limit);
	vector_each (item, &lines) {
		const struct line_count *line = *item;
		json_open(json, NULL, '{');
		json_put_text(json, "file", profile_text(report->profile, line->file));
		json_put_int(json, "line", line->line);
		json_put_function(json, report->profile, line->function);
		json_put_bool(json, "is_own", is_own);
		json_put_weight(json, "samples", "weight", is_own ? line->own : line->called, report->tally);
		json_put_weight(json, "self", "self_weight", line->self, report->tally);
		json_put_weight(json, "approximate", "approximate_weight", line->approximate, report->tally);
		json_put_known_text(json, "source", report_source_line(report, line->file, line->line));
		json_close(json, '}');
	}
}

static void put_function(struct json_stream *json, const struct report *report,
                         const struct function_count *count)
{
	const struct function *function = &report->profile->functions.items[count->function];
	json_open(json, NULL, '{');
	json_put_function(json, report->profile, count->function);
	json_put_known_text(json, "file", profile_text(report->profile, function->file));
	json_put_weight(json, "self", "self_weight", count->self, report->tally);
	json_put_weight(json, "total", "total_weight", count->total, report->tally);
	json_put_weight(json, "own", "own_weight", count->own, report->tally);
	json_put_weight(json, "approximate", "approximate_weight", count->approximate_self, report->tally);
	put_tiers(json, report, count->tiers);
	if (function->versions)
		json_put_count(json, "versions", function->versions);
	if (tally_is_stuck(report->tally, report->profile, count))
		json_put_bool(json, "stuck_in_interpreter", true);
	json_close(json, '}');
}

/* By self time, and then those that have none by their total. */
static void put_functions(struct json_stream *json, const struct report *report)
{
	AUTO_RANKING functions = vector_rank_by(&report->tally->functions, self);
	AUTO_RANKING by_total = vector_rank_by(&report->tally->functions, total);
	vector_each (item, &by_total)
		if (!((const struct function_count *)*item)->self)
			vector_push(&functions, *item);
	json_open(json, "functions", '[');
	for (size_t i = 0; i < MIN(functions.count, report->limit); i++)
		put_function(json, report, functions.items[i]);
	json_close(json, ']');
}

static void put_runtimes(struct json_stream *json, const struct report *report)
{
	AUTO_RANKING runtimes = report_rank_runtimes(report);
	json_open(json, "runtimes", '[');
	vector_each (item, &runtimes) {
		const struct runtime_count *count = *item;
		json_open(json, NULL, '{');
		json_put_text(json, "runtime", runtime_name(count->runtime));
		json_put_weight(json, "samples", "weight", count->weight, report->tally);
		put_tiers(json, report, count->tiers);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_threads(struct json_stream *json, const struct report *report)
{
	AUTO_RANKING tracks = vector_rank_by(&report->tally->tracks, weight);
	json_open(json, "threads", '[');
	for (size_t i = 0; i < MIN(tracks.count, report->limit); i++) {
		const struct track_count *count = tracks.items[i];
		const struct track *track = &report->profile->tracks.items[count->track];
		json_open(json, NULL, '{');
		json_put_int(json, "pid", track->pid);
		json_put_int(json, "tid", track->tid);
		json_put_text(json, "thread", profile_text(report->profile, track->name));
		json_put_known_text(json, "pool", profile_text(report->profile, track->pool));
		json_put_weight(json, "samples", "weight", count->weight, report->tally);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_pools(struct json_stream *json, const struct report *report)
{
	CLEANUP(free_indirect) struct thread_groups groups = report_group_threads(report, true);
	size_t rows = 0;
	json_open(json, "pools", '[');
	vector_each (group, &groups) {
		if (!group->track->pool || rows++ >= report->limit)
			continue;
		json_open(json, NULL, '{');
		json_put_text(json, "pool", profile_text(report->profile, group->track->pool));
		json_put_count(json, "threads", group->threads);
		json_put_weight(json, "samples", "weight", group->weight, report->tally);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_labels(struct json_stream *json, const struct report *report)
{
	CLEANUP(label_groups_free)
	struct label_groups groups = group_by_labels(report->tallies, report->profile);
	json_open(json, "labels", '[');
	for (size_t row = 0; row < MIN(groups.count, report->limit); row++) {
		const struct label_group *group = &groups.items[row];
		json_open(json, NULL, '{');
		json_put_text(json, "key", profile_text(report->profile, group->label.key));
		json_put_text(json, "value", profile_text(report->profile, group->label.value));
		json_put_weight(json, "samples", "weight", group->weights[0], report->tally);
		json_open(json, "weights", '[');
		for (size_t i = 0; i < report->tallies->count; i++)
			json_put_count(json, NULL, group->weights[i]);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_work(struct json_stream *json, const struct report *report)
{
	json_open(json, "work", '[');
	for (enum work work = 0; work < WORK_COUNT; work++) {
		json_open(json, NULL, '{');
		json_put_text(json, "work", work_names[work]);
		json_put_weight(json, "samples", "weight", report->tally->work[work], report->tally);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_site(struct json_stream *json, const struct profile *profile, uint32_t index)
{
	const struct site *site = &profile->sites.items[index];
	json_put_known_text(json, "file", profile_text(profile, site->file));
	if (site->line)
		json_put_int(json, "line", site->line);
	json_put_function(json, profile, site->function);
	json_put_bool(json, "is_own", site->is_own);
}

static void put_cause(struct json_stream *json, const struct report *report, const struct cause *cause,
                      enum event_unit unit)
{
	const struct site *site = &report->profile->sites.items[cause->site];
	put_site(json, report->profile, cause->site);
	json_put_count(json, "weight", cause->sum.weight);
	json_put_count(json, "approximate_weight", cause->approximate);
	json_put_known_text(json, "source", report_source_line(report, site->file, site->line));
	json_open(json, unit == UNIT_BYTES ? "types" : "kinds", '[');
	vector_each (part, &cause->breakdown) {
		json_open(json, NULL, '{');
		json_put_known_text(json, unit == UNIT_BYTES ? "type" : "kind", part->name);
		json_put_count(json, "weight", part->weight);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_stretch(struct json_stream *json, const struct profile *profile, struct time_range time,
                        uint32_t track)
{
	json_put_count(json, "start", time.start - profile->first_time);
	json_put_count(json, "length", time.length);
	json_put_int(json, "tid", profile->tracks.items[track].tid);
	json_put_text(json, "thread", profile_text(profile, profile->tracks.items[track].name));
}

static void put_details(struct json_stream *json, const struct report *report, const struct cause *cause,
                        const struct tally *tally)
{
	const struct profile *profile = report->profile;
	if (cause->longest_wait.length) {
		const struct entry *entry = &profile->entries.items[cause->entry_of_longest_wait];
		json_open(json, "longest", '{');
		put_stretch(json, profile, cause->longest_wait, entry->track);
		json_put_text(json, "kind", wait_kind_names[entry->wait]);
		json_close(json, '}');
	}
	if (tally->unit == UNIT_BYTES)
		json_put_double(json, "objects", cause->sum.objects);
	if (tally->kind == EVENT_ALLOC)
		json_put_count(json, "bytes_per_second", report_rate(report, cause->sum.weight));
	if (tally->kind == EVENT_LIVE && !profile->lacks_times) {
		json_put_count(json, "youngest", profile->last_time - cause->last_time);
		json_put_count(json, "oldest", profile->last_time - cause->first_time);
		json_put_bool(json, "is_growing", cause->is_growing);
	}
}

/* The user's come first. */
static void put_causes(struct json_stream *json, const struct report *report, const struct tally *tally)
{
	CLEANUP(causes_free) struct causes causes = causes_of_tally(tally, report->profile);
	json_open(json, "lines", '[');
	for (int is_own = true; is_own >= false; is_own--) {
		size_t rows = 0;
		vector_each (cause, &causes) {
			if (cause_is_own(cause, report->profile) != is_own || rows++ >= report->limit)
				continue;
			json_open(json, NULL, '{');
			put_cause(json, report, cause, tally->unit);
			put_details(json, report, cause, tally);
			json_close(json, '}');
		}
	}
	json_close(json, ']');
}

static void put_events(struct json_stream *json, const struct report *report)
{
	json_open(json, "events", '[');
	vector_each (tally, report->tallies) {
		json_open(json, NULL, '{');
		json_put_text(json, "event", profile_text(report->profile, tally->event));
		json_put_count(json, "samples", tally->all.samples);
		json_put_count(json, "weight", tally->all.weight);
		if (tally_has_amounts(tally))
			put_causes(json, report, tally);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_stall(struct json_stream *json, const struct report *report, const struct stall *stall)
{
	const struct profile *profile = report->profile;
	CLEANUP(causes_free) struct causes causes = causes_of_stall(stall, profile);
	struct stack stack = profile_stack(profile, profile->entries.items[causes.items->entry].stack);
	json_open(json, NULL, '{');
	put_stretch(json, profile, stall->time, stall->moments.items->track);
	put_cause(json, report, causes.items, UNIT_NANOSECONDS);
	json_open(json, "frames", '[');
	for (size_t i = stack.depth; i-- > 0;) {
		json_open(json, NULL, '{');
		put_site(json, profile, stack.sites[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void put_stalls(struct json_stream *json, const struct report *report)
{
	const struct stall_list *stalls = &report->notes->stalls.found;
	json_open(json, "stalls", '[');
	for (size_t i = 0; i < MIN(stalls->longest.count, report->limit); i++)
		put_stall(json, report, &stalls->longest.items[i]);
	json_close(json, ']');
}

static void put_health(struct json_stream *json, const struct input *input)
{
	const struct health *health = &input->session.health;
	AUTO_FREE char *text = input_describe(input);
	json_open(json, "health", '{');
	json_put_count(json, "samples", health->samples);
	json_put_count(json, "left_out_by_filters", selection_left_out(&input->selection));
	json_put_count(json, "lost_events", health_lost(health));
	json_put_count(json, "frames", health->frames);
	json_put_count(json, "named_frames", health->named_frames);
	json_put_count(json, "approximate_samples", health->flawed[FLAW_APPROXIMATE]);
	json_put_count(json, "idle_time", idle_total(&health->idle));
	json_open(json, "ends", '{');
	for (enum walk_end end = 0; end < END_COUNT; end++)
		json_put_count(json, walk_end_names[end], health->ends[end]);
	json_close(json, '}');
	json_put_lines(json, "summary", text);
	json_close(json, '}');
}

void report_write_json(const struct report *report, struct output *output)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	struct json_stream json = {&text, output};
	json_open(&json, NULL, '{');
	json_put_text(&json, "input", report->input->name);
	json_put_totals(&json, report->profile, report->tally);
	json_put_count(&json, "duration", report->profile->last_time - report->profile->first_time);
	if (report->profile->wall_clock_offset)
		json_put_count(&json, "start_time",
		               report->profile->first_time + report->profile->wall_clock_offset);
	json_put_text(&json, "own_rule", report->profile->own_rule);
	json_open(&json, "lines", '[');
	put_lines(&json, report, true);
	put_lines(&json, report, false);
	json_close(&json, ']');
	put_functions(&json, report);
	put_runtimes(&json, report);
	put_work(&json, report);
	put_threads(&json, report);
	put_pools(&json, report);
	put_labels(&json, report);
	put_events(&json, report);
	put_stalls(&json, report);
	put_health(&json, report->input);
	json_close(&json, '}');
	json_finish(&json);
}
