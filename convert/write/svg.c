/* A flame graph in one SVG file, coloured by runtime and kind. */
#include <inttypes.h>
#include <math.h>

#include "convert/write/flame_graph.h"
#include "convert/write/format.h"
#include "convert/write/labels.h"
#include "convert/write/numbers.h"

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

struct node_weight {
	uint64_t weight;
	uint64_t lead;  /* of its shade over the others */
	uint32_t event; /* a label */
};

struct svg {
	struct labels labels;
	struct flame_graph graph;
	VECTOR(struct node_weight) weights; /* by node */
};

static enum shade shade_of(const struct frame *frame)
{
	static const enum shade managed[KIND_COUNT] = {[KIND_COMPILED] = SHADE_COMPILED,
	                                               [KIND_INLINED] = SHADE_INLINED,
	                                               [KIND_INTERPRETED] = SHADE_INTERPRETED,
	                                               [KIND_STUB] = SHADE_STUB};
	if (frame->runtime == RUNTIME_KERNEL)
		return SHADE_KERNEL;
	if (frame->runtime == RUNTIME_NATIVE && frame->module)
		return frame->kind == KIND_INLINED ? SHADE_NATIVE_INLINED : SHADE_NATIVE;
	return managed[frame->kind];
}

/* A function may run in several tiers, so a node gets the commonest shade, by majority vote. */
static void vote(struct flame_node *node, uint64_t *lead, const struct frame *frame, uint64_t votes)
{
	if (*lead && node->shade == shade_of(frame)) {
		*lead += votes;
	} else if (*lead >= votes) {
		*lead -= votes;
	} else {
		*lead = votes - *lead;
		node->shade = shade_of(frame);
		node->runtime = frame->runtime;
	}
	node->is_shaded = true;
}

static void add(struct writing *writing, const struct sample *sample)
{
	struct svg *svg = writing->state;
	svg->labels.use = TEXT_XML;
	labels_of_sample(&svg->labels, writing->table, sample);
	vector_slot(&svg->graph.nodes, 0)->size += (double)sample->count;
	uint32_t at = 0;
	for (size_t i = !sample->event; i < svg->labels.path.count; i++) {
		size_t from_leaf = svg->labels.path.count - 1 - i;
		at = flame_graph_child(&svg->graph, at, svg->labels.path.items[i]);
		struct node_weight *node = vector_slot(&svg->weights, at);
		node->weight += sample_weight(sample);
		node->event = svg->labels.path.items[0];
		if (from_leaf < sample->frames.count)
			vote(&svg->graph.nodes.items[at], &node->lead,
			     frame_table_get(writing->table, sample->frames.items[from_leaf].id),
			     sample_weight(sample));
	}
}

static void describe(FILE *out, const struct flame_node *node, const void *context)
{
	const struct flame_graph *graph = context;
	uint64_t samples = llround(node->size);
	fprintf(out, " (%" PRIu64 " sample%s, %.2f%%)", samples, plural(samples),
	        node->depth ? 100 * (node->size / graph->nodes.items->size) : 100);
	if (node->shade >= SHADE_COMPILED && node->shade <= SHADE_STUB)
		fprintf(out, " %s,", runtime_name(node->runtime));
	if (node->shade != SHADE_OTHER)
		fprintf(out, " %s", shades[node->shade].name);
}

static void finish(struct writing *writing)
{
	struct svg *svg = writing->state;
	struct flame_style style = {writing->title, &svg->labels.texts, shades,
	                            SHADE_COUNT,    describe,           &svg->graph};
	/* The weights of two events have nothing in common, so each event is as wide as its samples are many.
	 */
	for (size_t at = 1; at < svg->weights.count; at++) {
		const struct node_weight *node = &svg->weights.items[at];
		svg->graph.nodes.items[at].size =
			weight_in_samples(node->weight, &svg->labels.sums.items[node->event]);
	}
	if (!writing->output->failure)
		flame_graph_write(&svg->graph, &style, writing->output->stream);
	labels_free(&svg->labels);
	flame_graph_free(&svg->graph);
	vector_free(&svg->weights);
}

const struct format svg_format = {
	.name = "svg",
	.extensions = {"svg"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED_IN_SIDE_STACKS,
	.state_size = sizeof(struct svg),
	.add = add,
	.finish = finish,
};
