/* A flame graph in one SVG file, coloured by runtime and kind. It needs no script to be read; svg.js adds
 * zoom. */
#include <inttypes.h>

#include "convert/write/asset.h"
#include "convert/write/format.h"
#include "convert/write/labels.h"

TEXT_ASSET(svg_script, "convert/write/svg.js");

/* The title and the legend lie below the root, since that is where a reader starts. */
enum {
	ROW_HEIGHT = 17,
	TOP_MARGIN = 6,
	BOTTOM_MARGIN = 52,
	LEGEND_Y = 32,
	LEGEND_LETTER_WIDTH = 7,
	SWATCH_SIZE = 12
};
/* Frames narrower than this share of the graph are left out, and those under the second lose their label. */
#define NARROWEST_FRAME 0.0001
#define NARROWEST_LABEL 0.02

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

static const struct {
	const char *name, *colour;
} shades[SHADE_COUNT] = {
	[SHADE_OTHER] = {"unknown", "#d4d4d4"},
	[SHADE_COMPILED] = {"compiled", "#5cc49a"},
	[SHADE_INLINED] = {"inlined", "#8fd3f0"},
	[SHADE_INTERPRETED] = {"interpreted", "#d9ee9b"},
	[SHADE_STUB] = {"stub", "#c9b3e6"},
	[SHADE_NATIVE] = {"native", "#f2a48d"},
	[SHADE_NATIVE_INLINED] = {"native, inlined", "#f9d0c2"},
	[SHADE_KERNEL] = {"kernel", "#eeb23f"},
};

struct node {
	uint32_t label, parent, depth;
	uint8_t runtime;
	uint64_t samples;
	/* The commonest shade, by majority vote: a function may run in several tiers. */
	uint8_t shade;
	uint64_t lead;
	uint64_t start, next_child_start; /* in samples from the left edge */
	const char *text;
};

struct svg {
	struct labels labels;
	VECTOR(struct node) nodes; /* the first is the root */
	struct int_map children;   /* parent and label to node */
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

static uint32_t find_child(struct svg *svg, uint32_t parent, uint32_t label)
{
	uint64_t key = (uint64_t)parent << 32 | label;
	uint32_t child = int_map_get(&svg->children, key);
	if (!child) {
		int_map_set(&svg->children, key, child = svg->nodes.count);
		vector_push(&svg->nodes, (struct node){label, parent, svg->nodes.items[parent].depth + 1});
	}
	return child;
}

static void vote(struct node *node, const struct frame *frame)
{
	if (!node->lead) {
		node->shade = shade_of(frame);
		node->runtime = frame->runtime;
	}
	node->lead += node->shade == shade_of(frame) ? 1 : -1;
}

static void add(struct writing *writing, const struct sample *sample)
{
	struct svg *svg = writing->state;
	svg->labels.use = TEXT_XML;
	labels_of_sample(&svg->labels, writing->table, sample);
	vector_slot(&svg->nodes, 0)->samples++;
	uint32_t at = 0;
	for (size_t i = 0; i < svg->labels.path.count; i++) {
		size_t from_leaf = svg->labels.path.count - 1 - i;
		at = find_child(svg, at, svg->labels.path.items[i]);
		svg->nodes.items[at].samples++;
		if (from_leaf < sample->frames.count)
			vote(&svg->nodes.items[at],
			     frame_table_get(writing->table, sample->frames.items[from_leaf].id));
	}
}

static int compare_by_row_and_name(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	return COMPARE(a->depth, b->depth) ?: strcmp(a->text, b->text);
}

static int compare_depth_first(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->depth, b->depth);
}

struct layout {
	VECTOR(struct node *) shown;
	uint32_t height;
	uint64_t total;
	bool uses_shade[SHADE_COUNT];
};

static void lay_out(struct svg *svg, struct layout *layout)
{
	layout->total = MAX(vector_slot(&svg->nodes, 0)->samples, 1);
	vector_each (node, &svg->nodes) {
		node->text = node->depth ? intern_text(&svg->labels.texts, node->label) : "all";
		if (!node->depth || (double)node->samples >= NARROWEST_FRAME * (double)layout->total)
			vector_push(&layout->shown, node);
	}
	vector_sort(&layout->shown, compare_by_row_and_name);
	vector_each (shown, &layout->shown) {
		struct node *node = *shown, *parent = &svg->nodes.items[node->parent];
		layout->height = TOP_MARGIN + (node->depth + 1) * ROW_HEIGHT + BOTTOM_MARGIN;
		layout->uses_shade[node->shade] |= node->lead > 0;
		if (!node->depth)
			continue;
		node->start = node->next_child_start = parent->next_child_start;
		parent->next_child_start += node->samples;
	}
	vector_sort(&layout->shown, compare_depth_first);
}

static void write_top(const struct writing *writing, const struct layout *layout)
{
	FILE *out = writing->output->stream;
	AUTO_FREE char *title = escaped(writing->title, TEXT_XML);
	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n<title>%s</title>\n<style>\n"
	        "text { font: 12px sans-serif; fill: #1a1a1a }\n.frame { cursor: pointer }\n"
	        ".frame rect { stroke: #fff; stroke-width: 1 }\n.frame:hover rect { stroke: #000; stroke-width: 2 }\n"
	        ".narrow text { display: none }\n.match rect { fill: #f06bd8 }\n</style>\n"
	        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
	        "<g transform=\"translate(0 %u)\">\n"
	        "<text x=\"6\" y=\"20\" style=\"font-size: 16px; font-weight: bold\">%s</text>\n"
	        "<text id=\"status\" x=\"99.5%%\" y=\"20\" text-anchor=\"end\">Click to zoom, / to search, Esc to reset</text>\n",
	        layout->height, title, layout->height - BOTTOM_MARGIN, title);
	size_t x = SWATCH_SIZE / 2;
	for (size_t shade = 0; shade < SHADE_COUNT; shade++) {
		if (!layout->uses_shade[shade])
			continue;
		fprintf(out,
		        "<rect x=\"%zu\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/><text x=\"%zu\" y=\"%d\" dx=\"4\" dy=\"-2\">%s</text>\n",
		        x, LEGEND_Y, SWATCH_SIZE, SWATCH_SIZE, shades[shade].colour, x + SWATCH_SIZE,
		        LEGEND_Y + SWATCH_SIZE, shades[shade].name);
		x += (size_t)2 * SWATCH_SIZE + strlen(shades[shade].name) * LEGEND_LETTER_WIDTH;
	}
	fputs("</g>\n", out);
}

/* A Java package would fill most frames, so only the tooltip has it. */
static const char *short_label(const struct node *node)
{
	const char *method = node->runtime == RUNTIME_JVM ? strrchr(node->text, '.') : NULL;
	const char *class = method ? memrchr(node->text, '.', method - node->text) : NULL;
	return class ? class + 1 : node->text;
}

static void write_frame(FILE *out, const struct layout *layout, const struct node *node)
{
	double share = node->depth ? (double)node->samples / (double)layout->total : 1;
	fprintf(out,
	        "<svg class=\"frame%s\" x=\"%.5f%%\" y=\"%u\" width=\"%.5f%%\" height=\"%d\"><title>%s (%" PRIu64
	        " samples, %.2f%%)",
	        share < NARROWEST_LABEL ? " narrow" : "", 100 * (double)node->start / (double)layout->total,
	        layout->height - BOTTOM_MARGIN - (node->depth + 1) * ROW_HEIGHT, 100 * share, ROW_HEIGHT - 1,
	        node->text, node->samples, 100 * share);
	if (node->shade >= SHADE_COMPILED && node->shade <= SHADE_STUB)
		fprintf(out, " %s,", runtime_names[node->runtime]);
	fprintf(out,
	        " %s</title><rect width=\"100%%\" height=\"100%%\" fill=\"%s\"/><text x=\"3\" y=\"12\">%s</text></svg>\n",
	        node->shade == SHADE_OTHER ? "" : shades[node->shade].name, shades[node->shade].colour,
	        short_label(node));
}

static void finish(struct writing *writing)
{
	struct svg *svg = writing->state;
	struct layout layout = {0};
	lay_out(svg, &layout);
	write_top(writing, &layout);
	vector_each (node, &layout.shown)
		write_frame(writing->output->stream, &layout, *node);
	fprintf(writing->output->stream, "<script><![CDATA[\n%s]]></script>\n</svg>\n", svg_script);
	vector_free(&layout.shown);
	labels_free(&svg->labels);
	vector_free(&svg->nodes);
	int_map_free(&svg->children);
}

const struct format svg_format = {"svg", {"svg"}, {false, DETAIL_DEBUG_FILES}, sizeof(struct svg),
                                  add,   finish};
