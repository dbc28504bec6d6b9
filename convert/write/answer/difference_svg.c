#include <inttypes.h>
#include <math.h>

#include "convert/write/answer/difference.h"
#include "convert/write/escape.h"
#include "convert/write/flame_graph.h"
#include "convert/write/numbers.h"

enum { SHADE_NOISE, SHADE_GREW, SHADE_GREW_MUCH, SHADE_SHRANK, SHADE_SHRANK_MUCH, SHADE_COUNT };
#define SIZE_OF_A_PERCENT 1e9

static const struct flame_shade shades[SHADE_COUNT] = {
	[SHADE_NOISE] = {"within noise", "#dcdcdc"},         [SHADE_GREW] = {"grew", "#f8bfa0"},
	[SHADE_GREW_MUCH] = {"doubled or new", "#ee7f52"},   [SHADE_SHRANK] = {"shrank", "#b0d4f1"},
	[SHADE_SHRANK_MUCH] = {"halved or gone", "#62a8e5"},
};

static void add_entry(struct flame_graph *graph, const struct profile *profile, const uint32_t *labels,
                      const struct entry *entry)
{
	struct stack stack = profile_stack(profile, entry->stack);
	uint32_t side = profile->tracks.items[entry->track].side, at = 0;
	vector_slot(&graph->nodes, 0)->counts[side] += entry->samples;
	for (size_t i = 0; i < stack.depth; i++) {
		at = flame_graph_child(graph, at, labels[profile->sites.items[stack.sites[i]].function]);
		graph->nodes.items[at].counts[side] += entry->samples;
		graph->nodes.items[at].runtime = profile_function_at(profile, stack.sites[i])->runtime;
	}
}

static void judge_node(struct flame_node *node, const struct comparison *comparison)
{
	struct change change = comparison_judge(comparison, node->counts[BEFORE], node->counts[AFTER]);
	bool is_much = fabs(change.growth) >= fmin(change.percent[BEFORE], change.percent[AFTER]);
	node->size = (uint64_t)((change.percent[BEFORE] + change.percent[AFTER]) * SIZE_OF_A_PERCENT);
	node->shade =
		change.is_real ? (change.growth > 0 ? SHADE_GREW : SHADE_SHRANK) + is_much : SHADE_NOISE;
	node->is_shaded = true;
}

static void describe(FILE *out, const struct flame_node *node, const void *comparison)
{
	struct change change = comparison_judge(comparison, node->counts[BEFORE], node->counts[AFTER]);
	fprintf(out, " (%" PRIu64 " sample%s, %.2f%%, from %" PRIu64 ", %.2f%%) %+.2f \u00b1%.2f, %s",
	        change.samples[AFTER], plural(change.samples[AFTER]), change.percent[AFTER],
	        change.samples[BEFORE], change.percent[BEFORE], change.growth, change.noise,
	        shades[node->shade].name);
}

void difference_write_svg(const struct difference *difference, struct output *output)
{
	const struct profile *profile = difference->profile;
	const struct comparison *comparison = difference->comparison;
	CLEANUP(flame_graph_free) struct flame_graph graph = {0};
	CLEANUP(intern_free) struct intern_table texts = {0};
	AUTO_FREE uint32_t *labels = xcalloc(profile->functions.count, sizeof(*labels));
	vector_each (function, &profile->functions) {
		AUTO_FREE char *text = escaped(profile_text(profile, function->label), TEXT_XML);
		labels[function - profile->functions.items] = intern_string(&texts, text);
	}
	vector_each (entry, &profile->entries)
		if (tally_has_entry(&comparison->tallies[profile->tracks.items[entry->track].side], profile,
		                    entry))
			add_entry(&graph, profile, labels, entry);
	vector_each (node, &graph.nodes)
		judge_node(node, comparison);
	flame_graph_write(
		&graph,
		&(struct flame_style){difference->title, &texts, shades, SHADE_COUNT, describe, comparison},
		output->stream);
}
