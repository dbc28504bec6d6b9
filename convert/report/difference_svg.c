#include <inttypes.h>
#include <math.h>

#include "convert/report/difference.h"
#include "convert/write/escape.h"
#include "convert/write/flame_graph.h"
#include "convert/write/numbers.h"

enum { SHADE_NOISE, SHADE_GREW, SHADE_GREW_MUCH, SHADE_SHRANK, SHADE_SHRANK_MUCH, SHADE_COUNT };

static const struct flame_shade shades[SHADE_COUNT] = {
	[SHADE_NOISE] = {"within noise", "#dcdcdc"},         [SHADE_GREW] = {"grew", "#f8bfa0"},
	[SHADE_GREW_MUCH] = {"doubled or new", "#ee7f52"},   [SHADE_SHRANK] = {"shrank", "#b0d4f1"},
	[SHADE_SHRANK_MUCH] = {"halved or gone", "#62a8e5"},
};

struct node_parts {
	struct sample_sum sides[SIDE_COUNT];
};

struct differential {
	const struct comparison *comparison;
	struct flame_graph graph;
	VECTOR(struct node_parts) parts; /* by node */
};

static void add_entry(struct differential *differential, const uint32_t *labels, const struct entry *entry)
{
	const struct profile *profile = differential->comparison->profile;
	struct flame_graph *graph = &differential->graph;
	struct stack stack = profile_stack(profile, entry->stack);
	uint32_t side = profile->tracks.items[entry->track].side, at = 0;
	sum_add(&vector_slot(&differential->parts, at)->sides[side], &entry->sum);
	for (size_t i = 0; i < stack.depth; i++) {
		at = flame_graph_child(graph, at, labels[profile->sites.items[stack.sites[i]].function]);
		sum_add(&vector_slot(&differential->parts, at)->sides[side], &entry->sum);
		graph->nodes.items[at].runtime = profile_function_at(profile, stack.sites[i])->runtime;
	}
}

static struct change change_of(const struct differential *differential, const struct flame_node *node)
{
	return comparison_judge(differential->comparison,
	                        differential->parts.items[node - differential->graph.nodes.items].sides);
}

static void shade_node(struct flame_node *node, struct change change)
{
	bool is_much = fabs(change.growth) >= fmin(change.percent[BEFORE], change.percent[AFTER]);
	node->size = change.percent[BEFORE] + change.percent[AFTER];
	node->shade =
		change.is_real ? (change.growth > 0 ? SHADE_GREW : SHADE_SHRANK) + is_much : SHADE_NOISE;
	node->is_shaded = true;
}

static void describe(FILE *out, const struct flame_node *node, const void *context)
{
	const struct differential *differential = context;
	const struct tally *tallies = differential->comparison->tallies;
	struct change change = change_of(differential, node);
	uint64_t before = weight_in_whole_samples(change.weight[BEFORE], &tallies[BEFORE].all),
		 after = weight_in_whole_samples(change.weight[AFTER], &tallies[AFTER].all);
	fprintf(out, " (%" PRIu64 " sample%s, %.2f%%, from %" PRIu64 ", %.2f%%) %+.2f \u00b1%.2f, %s", after,
	        plural(after), change.percent[AFTER], before, change.percent[BEFORE], change.growth,
	        change.noise, shades[node->shade].name);
}

void difference_write_svg(const struct difference *difference, struct output *output)
{
	const struct profile *profile = difference->profile;
	const struct comparison *comparison = difference->comparison;
	struct differential differential = {comparison};
	CLEANUP(intern_free) struct intern_table texts = {0};
	AUTO_FREE uint32_t *labels = xcalloc(profile->functions.count, sizeof(*labels));
	vector_each (function, &profile->functions) {
		AUTO_FREE char *text = escaped(profile_text(profile, function->label), TEXT_XML);
		labels[function - profile->functions.items] = intern_string(&texts, text);
	}
	vector_each (entry, &profile->entries)
		if (tally_has_entry(&comparison->tallies[profile->tracks.items[entry->track].side], profile,
		                    entry))
			add_entry(&differential, labels, entry);
	vector_each (node, &differential.graph.nodes)
		shade_node(node, change_of(&differential, node));
	flame_graph_write(&differential.graph,
	                  &(struct flame_style){difference->title, &texts, shades, SHADE_COUNT, describe,
	                                        &differential},
	                  output->stream);
	flame_graph_free(&differential.graph);
	vector_free(&differential.parts);
}
