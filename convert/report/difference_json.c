/* Its fields are a contract: see docs/comparing.md. */
#include "convert/report/difference.h"
#include "convert/report/phrases.h"

static const char *const side_keys[SIDE_COUNT] = {"before", "after"};

static void put_verdict(struct json_stream *json, const struct change *change)
{
	json_put_double(json, "change", change->growth);
	json_put_double(json, "noise", change->noise);
	json_put_bool(json, "beyond_noise", change->is_real);
}

static void put_change(struct json_stream *json, const struct comparison *comparison,
                       const struct change *change)
{
	const struct profile *profile = comparison->profile;
	json_open(json, NULL, '{');
	json_put_function(json, profile, change->function);
	json_put_known_text(json, "file",
	                    profile_text(profile, change->line
	                                                  ? change->line->file
	                                                  : profile->functions.items[change->function].file));
	if (change->line)
		json_put_int(json, "line", change->line->line);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(json, side_keys[side], '{');
		json_put_weight(json, "samples", "weight", change->weight[side], &comparison->tallies[side]);
		json_put_double(json, "percent", change->percent[side]);
		json_close(json, '}');
	}
	put_verdict(json, change);
	json_put_bool(json, "approximate", change->is_approximate);
	json_close(json, '}');
}

static void put_changes(struct json_stream *json, const char *key, const struct comparison *comparison,
                        const struct change_list *changes, size_t limit)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < MIN(changes->count, limit); i++)
		put_change(json, comparison, &changes->items[i]);
	json_close(json, ']');
}

static void put_comparison(struct json_stream *json, const struct difference *difference,
                           const struct comparison *comparison)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		json_open(json, side_keys[side], '{');
		json_put_text(json, "input", difference->inputs[side].name);
		json_put_totals(json, difference->profile, &comparison->tallies[side]);
		json_close(json, '}');
	}
	json_open(json, "total", '{');
	put_verdict(json, &comparison->total);
	json_close(json, '}');
	json_put_bool(json, "absolute", comparison->is_absolute);
	put_changes(json, "own", comparison, &comparison->own, difference->limit);
	put_changes(json, "self", comparison, &comparison->self, difference->limit);
}

void difference_write_json(const struct difference *difference, struct output *output)
{
	CLEANUP(buffer_free) struct buffer text = {0};
	struct json_stream json = {&text, output};
	json_open(&json, NULL, '{');
	put_comparison(&json, difference, difference->comparison);
	json_open(&json, "other_events", '[');
	vector_each (other, &difference->others) {
		json_open(&json, NULL, '{');
		put_comparison(&json, difference, other);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
	json_finish(&json);
}
