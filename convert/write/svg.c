/* A flame graph in one SVG file, coloured by runtime and kind, or where it has waits by their kinds. Each
 * event has a tower of its own, and CPU time and waits have one more together. */
#include <inttypes.h>

#include "convert/write/escape.h"
#include "convert/write/flame_graph.h"
#include "convert/write/format.h"
#include "convert/write/numbers.h"
#include "convert/write/waits.h"

enum shade {
	SHADE_OTHER,
	SHADE_COMPILED,
	SHADE_INLINED,
	SHADE_INTERPRETED,
	SHADE_STUB,
	SHADE_NATIVE,
	SHADE_NATIVE_INLINED,
	SHADE_KERNEL,
	SHADE_COUNT
};

static const struct flame_shade shades[SHADE_COUNT] = {
	[SHADE_OTHER] = {"unknown", "#d4d4d4"},
	[SHADE_COMPILED] = {"compiled", "#5cc49a"},
	[SHADE_INLINED] = {"inlined", "#8fd3f0"},
	[SHADE_INTERPRETED] = {"interpreted", "#d9ee9b"},
	[SHADE_STUB] = {"stub", "#c9b3e6"},
	[SHADE_NATIVE] = {"native", "#f2a48d"},
	[SHADE_NATIVE_INLINED] = {"native, inlined", "#f9d0c2"},
	[SHADE_KERNEL] = {"kernel", "#eeb23f"},
};

struct tower {
	struct event event;
	uint32_t label; /* 0 if the event has no name */
	struct sample_sum all;
	bool has_waits;
};

struct node_weight {
	uint64_t weight;
	uint64_t lead;  /* of its shade over the others */
	uint32_t tower; /* a string, as in `towers` */
};

struct svg {
	struct profile *profile;
	struct intern_table texts;
	uint32_t *labels; /* by function */
	struct flame_graph graph;
	VECTOR(struct node_weight) weights; /* by node */
	VECTOR(struct tower) towers;        /* by the event's name */
	size_t tower_count;
	uint32_t wall; /* the name of the tower that CPU time and waits share, if there are both */
	uint64_t samples;
};

static enum shade shade_of(const struct profile *profile, const struct site *site)
{
	static const enum shade managed[KIND_COUNT] = {[KIND_COMPILED] = SHADE_COMPILED,
	                                               [KIND_INLINED] = SHADE_INLINED,
	                                               [KIND_INTERPRETED] = SHADE_INTERPRETED,
	                                               [KIND_STUB] = SHADE_STUB};
	const struct function *function = &profile->functions.items[site->function];
	if (function->runtime == RUNTIME_KERNEL)
		return SHADE_KERNEL;
	if (function->runtime == RUNTIME_NATIVE && function->module)
		return site->kind == KIND_INLINED ? SHADE_NATIVE_INLINED : SHADE_NATIVE;
	return managed[site->kind];
}

/* A function may run in several tiers, or wait in several ways, so a node gets a shade by majority vote. */
static void vote(struct svg *svg, uint32_t at, uint8_t shade, uint64_t votes)
{
	struct flame_node *node = &svg->graph.nodes.items[at];
	uint64_t *lead = &svg->weights.items[at].lead;
	if (*lead && node->shade == shade) {
		*lead += votes;
	} else if (*lead >= votes) {
		*lead -= votes;
	} else {
		*lead = votes - *lead;
		node->shade = shade;
	}
	node->is_shaded = true;
}

static uint32_t label_of(struct svg *svg, const char *text)
{
	AUTO_FREE char *plain = escaped(text, TEXT_XML);
	return intern_string(&svg->texts, plain);
}

static uint32_t add_to_child(struct svg *svg, uint32_t parent, uint32_t label, uint32_t tower,
                             uint64_t weight)
{
	uint32_t at = flame_graph_child(&svg->graph, parent, label);
	struct node_weight *node = vector_slot(&svg->weights, at);
	node->weight += weight;
	node->tower = tower;
	return at;
}

/* The kind of a wait, or the type of an allocation, is one more frame at the top. */
static void add_entry(struct svg *svg, const struct entry *entry, uint32_t name)
{
	const struct profile *profile = svg->profile;
	const struct tower *tower = &svg->towers.items[name];
	struct stack stack = profile_stack(profile, entry->stack);
	uint64_t weight = entry->sum.weight;
	uint32_t at = tower->label ? add_to_child(svg, 0, tower->label, name, weight) : 0;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct site *site = &profile->sites.items[stack.sites[i]];
		at = add_to_child(svg, at, svg->labels[site->function], name, weight);
		svg->graph.nodes.items[at].runtime = profile->functions.items[site->function].runtime;
		vote(svg, at, tower->has_waits ? SHADE_COUNT + entry->wait : (uint8_t)shade_of(profile, site),
		     weight);
	}
	if (entry->wait) {
		AUTO_FREE char *kind = wait_label(entry->wait);
		vote(svg, add_to_child(svg, at, label_of(svg, kind), name, weight), SHADE_COUNT + entry->wait,
		     weight);
	} else if (entry->type) {
		add_to_child(svg, at, label_of(svg, profile_text(profile, entry->type)), name, weight);
	}
}

static void sum_into_tower(struct svg *svg, const struct entry *entry, struct event event)
{
	struct tower *tower = vector_slot(&svg->towers, event.name);
	if (!tower->all.samples) {
		*tower = (struct tower){event, label_of(svg, profile_text(svg->profile, event.name))};
		svg->tower_count++;
	}
	sum_add(&tower->all, &entry->sum);
	tower->has_waits |= entry->wait != WAIT_NONE;
}

static struct event event_of(const struct profile *profile, const struct entry *entry)
{
	return profile_event(profile, profile->tracks.items[entry->track].event);
}

static void add_entries(struct svg *svg)
{
	struct profile *profile = svg->profile;
	bool has_kind[EVENT_KIND_COUNT] = {0};
	vector_each (entry, &profile->entries) {
		sum_into_tower(svg, entry, event_of(profile, entry));
		has_kind[event_of(profile, entry).kind] = true;
		svg->samples += entry->sum.samples;
	}
	if (has_kind[EVENT_CPU_TIME] && has_kind[EVENT_OFF_CPU])
		svg->wall = intern_string(&profile->strings, WALL_EVENT);
	vector_each (entry, &profile->entries)
		if (svg->wall && event_is_wall_time(event_of(profile, entry).kind))
			sum_into_tower(svg, entry, (struct event){svg->wall, EVENT_WALL, UNIT_NANOSECONDS});
	vector_each (entry, &profile->entries) {
		add_entry(svg, entry, event_of(profile, entry).name);
		if (svg->wall && event_is_wall_time(event_of(profile, entry).kind))
			add_entry(svg, entry, svg->wall);
	}
}

static void describe(FILE *out, const struct flame_node *node, const void *context)
{
	const struct svg *svg = context;
	if (!node->depth) {
		fprintf(out, " (%" PRIu64 " sample%s, 100.00%%)", svg->samples, plural(svg->samples));
		return;
	}
	const struct node_weight *part = &svg->weights.items[node - svg->graph.nodes.items];
	const struct tower *tower = &svg->towers.items[part->tower];
	fputs(" (", out);
	flame_graph_put_amount(out, part->weight, &tower->all, tower->event);
	fprintf(out, ", %.2f%%)", weight_percent(part->weight, &tower->all));
	if (node->shade >= SHADE_COMPILED && node->shade <= SHADE_STUB)
		fprintf(out, " %s,", runtime_name(node->runtime));
	if (node->shade != SHADE_OTHER && node->shade < SHADE_COUNT)
		fprintf(out, " %s", shades[node->shade].name);
}

static void write_svg(struct writing *writing)
{
	struct svg svg = {writing->profile};
	svg.labels = flame_graph_labels(svg.profile, &svg.texts);
	add_entries(&svg);
	/* The weights of two events have nothing in common, so the towers are equally wide. */
	vector_slot(&svg.graph.nodes, 0)->size = 100 * (double)svg.tower_count;
	for (size_t at = 1; at < svg.weights.count; at++) {
		const struct node_weight *part = &svg.weights.items[at];
		svg.graph.nodes.items[at].size =
			weight_percent(part->weight, &svg.towers.items[part->tower].all);
	}
	struct flame_style style = {writing->title, &svg.texts, shades, SHADE_COUNT, describe, &svg};
	if (svg.tower_count > 1 && !svg.towers.items->all.samples)
		style.first_event = svg.towers.items[svg.wall ?: profile_main_event(svg.profile, 0, 0)].label;
	flame_graph_write(&svg.graph, &style, writing->output->stream);
	intern_free(&svg.texts);
	free(svg.labels);
	flame_graph_free(&svg.graph);
	vector_free(&svg.weights);
	vector_free(&svg.towers);
}

const struct format svg_format = {
	.name = "svg",
	.extensions = {"svg"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED_IN_SIDE_STACKS,
	.write = write_svg,
};
