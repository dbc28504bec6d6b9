#include <math.h>

#include "convert/report/difference.h"
#include "convert/write/flame_graph.h"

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
	for (enum side side = 0; side < SIDE_COUNT; side++)
		node->percents[side] = (float)change.percent[side];
	node->shade =
		change.is_real ? (change.growth > 0 ? SHADE_GREW : SHADE_SHRANK) + is_much : SHADE_NOISE;
	node->is_shaded = true;
}

static void describe(FILE *out, const struct flame_node *node, const void *context)
{
	const struct differential *differential = context;
	const struct tally *tallies = differential->comparison->tallies;
	struct event event = profile_event(differential->comparison->profile, tallies[AFTER].event);
	struct change change = change_of(differential, node);
	fputs(" (", out);
	flame_graph_put_amount(out, change.weight[AFTER], &tallies[AFTER].all, event);
	fprintf(out, ", %.2f%%, from ", change.percent[AFTER]);
	flame_graph_put_amount(out, change.weight[BEFORE], &tallies[BEFORE].all, event);
	fprintf(out, ", %.2f%%) %+.2f \u00b1%.2f, %s", change.percent[BEFORE], change.growth, change.noise,
	        shades[node->shade].name);
}

void difference_write_svg(const struct difference *difference, struct output *output)
{
	const struct profile *profile = difference->profile;
	const struct comparison *comparison = difference->comparison;
	struct differential differential = {comparison};
	CLEANUP(intern_free) struct intern_table texts = {0};
	AUTO_FREE uint32_t *labels = flame_graph_labels(profile, &texts);
	vector_each (entry, &profile->entries)
		if (tally_has_entry(&comparison->tallies[profile->tracks.items[entry->track].side], profile,
		                    entry))
			add_entry(&differential, labels, entry);
	vector_each (node, &differential.graph.nodes)
		shade_node(node, change_of(&differential, node));
	AUTO_FREE char *totals = difference_describe_total(difference);
	flame_graph_write(&differential.graph,
	                  &(struct flame_style){difference->title, &texts, shades, SHADE_COUNT, describe,
	                                        &differential, .totals = totals},
	                  output->stream);
	flame_graph_free(&differential.graph);
	vector_free(&differential.parts);
}
