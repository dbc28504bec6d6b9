/* A flame graph in one SVG file, coloured by runtime and kind. */
#include <inttypes.h>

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

struct svg {
	struct labels labels;
	struct flame_graph graph;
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
static void vote(struct flame_node *node, const struct frame *frame, uint64_t votes)
{
	uint64_t *lead = &node->counts[0];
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
	vector_slot(&svg->graph.nodes, 0)->size += sample->count;
	uint32_t at = 0;
	for (size_t i = !sample->event; i < svg->labels.path.count; i++) {
		size_t from_leaf = svg->labels.path.count - 1 - i;
		at = flame_graph_child(&svg->graph, at, svg->labels.path.items[i]);
		svg->graph.nodes.items[at].size += sample->count;
		if (from_leaf < sample->frames.count)
			vote(&svg->graph.nodes.items[at],
			     frame_table_get(writing->table, sample->frames.items[from_leaf].id),
			     sample->count);
	}
}

static void describe(FILE *out, const struct flame_node *node, const void *context)
{
	const struct flame_graph *graph = context;
	fprintf(out, " (%" PRIu64 " sample%s, %.2f%%)", node->size, plural(node->size),
	        node->depth ? 100 * ((double)node->size / (double)graph->nodes.items->size) : 100);
	if (node->shade >= SHADE_COMPILED && node->shade <= SHADE_STUB)
		fprintf(out, " %s,", runtime_names[node->runtime]);
	if (node->shade != SHADE_OTHER)
		fprintf(out, " %s", shades[node->shade].name);
}

static void finish(struct writing *writing)
{
	struct svg *svg = writing->state;
	struct flame_style style = {writing->title, &svg->labels.texts, shades,
	                            SHADE_COUNT,    describe,           &svg->graph};
	if (!writing->output->failure)
		flame_graph_write(&svg->graph, &style, writing->output->stream);
	labels_free(&svg->labels);
	flame_graph_free(&svg->graph);
}

const struct format svg_format = {
	.name = "svg",
	.extensions = {"svg"},
	.needs = {false, DETAIL_DEBUG_FILES},
	.plumbing = PLUMBING_FOLDED_IN_RUBY,
	.state_size = sizeof(struct svg),
	.add = add,
	.finish = finish,
};
