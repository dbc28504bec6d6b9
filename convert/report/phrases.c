#include "convert/report/phrases.h"

#include <inttypes.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "convert/io/text_stream.h"
#include "convert/write/numbers.h"

enum { PARTS_NAMED = 3, NOTABLE_PART = 5 };

char *describe_samples(const struct profile *profile, const struct tally *tally)
{
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	fprintf(out, "%" PRIu64 " sample%s", tally->all.samples, plural(tally->all.samples));
	if (tally->event)
		fprintf(out, " of %s", profile_text(profile, tally->event));
	struct event event = profile_event(profile, tally->event);
	if (tally->all.has_periods && event.unit == UNIT_NANOSECONDS)
		fprintf(out, ", %.2f s of %s", (double)tally->all.weight / SECOND,
		        event_kind_noun(event.kind));
	else if (tally->all.has_periods && event.unit == UNIT_BYTES)
		fprintf(out, ", %s of %s", format_amount(tally->all.weight, UNIT_BYTES).text,
		        event_kind_noun(event.kind));
	else if (tally->all.has_periods)
		fprintf(out, ", %" PRIu64 " event%s", tally->all.weight, plural(tally->all.weight));
	if (tally->samples_of_other_events)
		fprintf(out, " (without %" PRIu64 " sample%s of other events: choose with --event)",
		        tally->samples_of_other_events, plural(tally->samples_of_other_events));
	return text_stream_close(&text);
}

char *describe_place(const struct profile *profile, uint32_t file, uint32_t line)
{
	AUTO_FREE char *folder = getcwd(NULL, 0);
	const char *path = profile_text(profile, file), *below = folder ? text_after(path, folder) : NULL;
	path = below && *below == '/' ? below + 1 : path;
	return line ? xformat("%s:%u", path, line) : xstrdup(path);
}

char *describe_origin(const struct profile *profile, const struct function *function)
{
	return describe_place(profile, function->module ?: function->file, function->start_line);
}

char *describe_tiers(const struct profile *profile, struct tier_counts tiers)
{
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	uint64_t all = 0;
	vector_each (tier, &tiers)
		all += tier->weight;
	vector_each (tier, &tiers) {
		double percent = 100 * (double)tier->weight / (double)all;
		const char *name = profile_text(profile, tier->tier);
		if (tier == tiers.items && percent >= 99.5)
			fputs(name, out);
		else if (percent >= 0.5)
			fprintf(out, "%s%s %.0f%%", tier == tiers.items ? "" : ", ", name, percent);
	}
	return text_stream_close(&text);
}

const char *side_column_title(const struct tally *tally)
{
	static const char *const titles[EVENT_KIND_COUNT] = {
		[EVENT_OFF_CPU] = "Waiting", [EVENT_ALLOC] = "Allocated", [EVENT_LIVE] = "Live"};
	return titles[tally->kind];
}

char *describe_breakdown(const struct breakdown *breakdown)
{
	struct text_stream text;
	FILE *out = text_stream_open(&text);
	struct sample_sum all = {0};
	vector_each (part, breakdown)
		all.weight += part->weight;
	for (size_t i = 0; i < MIN(breakdown->count, PARTS_NAMED); i++) {
		const struct part *part = &breakdown->items[i];
		double percent = weight_percent(part->weight, &all);
		if (percent > 100 - NOTABLE_PART)
			fputs(part->name, out);
		else if (!i || percent >= NOTABLE_PART)
			fprintf(out, "%s%s %.0f%%", i ? ", " : "", *part->name ? part->name : "unknown",
			        percent);
	}
	return text_stream_close(&text);
}

void json_put_function(struct json_stream *json, const struct profile *profile, uint32_t index)
{
	const struct function *function = &profile->functions.items[index];
	json_put_text(json, "name", profile_text(profile, function->label));
	json_put_known_text(json, "signature", profile_text(profile, function->signature));
	json_put_known_text(json, "runtime", profile->lacks_runtimes ? "" : runtime_name(function->runtime));
	json_put_known_text(json, "module", profile_text(profile, function->module));
	if (function->start_line)
		json_put_int(json, "start_line", function->start_line);
}

void json_put_weight(struct json_stream *json, const char *samples_key, const char *weight_key,
                     uint64_t weight, const struct tally *tally)
{
	json_put_count(json, samples_key, weight_in_whole_samples(weight, &tally->all));
	if (tally->all.has_periods)
		json_put_count(json, weight_key, weight);
}

void json_put_totals(struct json_stream *json, const struct profile *profile, const struct tally *tally)
{
	json_put_text(json, "event", profile_text(profile, tally->event));
	json_put_count(json, "samples", tally->all.samples);
	json_put_count(json, "weight", tally->all.has_periods ? tally->all.weight : 0);
	json_put_count(json, "samples_of_other_events", tally->samples_of_other_events);
}
