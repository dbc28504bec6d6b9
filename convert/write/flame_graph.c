#include "convert/write/flame_graph.h"

#include <inttypes.h>
#include <string.h>

#include "convert/space/code.h"
#include "convert/symbol/presentation.h"
#include "convert/write/asset.h"
#include "convert/write/escape.h"
#include "convert/write/numbers.h"
#include "convert/write/waits.h"

TEXT_ASSET(flame_graph_script, "convert/write/flame_graph.js");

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

const struct flame_shade wait_shades[WAIT_KIND_COUNT] = {
	[WAIT_NONE] = {"Running", "#7fd1c0"},
	[WAIT_LOCK] = {"Lock", "#f08a7e"},
	[WAIT_SLEEP] = {"Sleep", "#cfbff0"},
	[WAIT_IO] = {"I/O", "#74aef0"},
	[WAIT_GVL] = {"GVL", "#f7bf6b"},
	[WAIT_GC] = {"Collector's pause", "#c29d76"},
	[WAIT_RUNNABLE] = {"Runnable, but not running", "#ece7a9"},
	[WAIT_IDLE] = {"Idle", "#dedede"},
	[WAIT_OTHER] = {"Other wait", "#b3aca6"},
};

uint32_t *flame_graph_labels(const struct profile *profile, struct intern_table *texts)
{
	uint32_t *labels = xcalloc(profile->functions.count + 1, sizeof(*labels));
	vector_each (function, &profile->functions) {
		AUTO_FREE char *text = escaped(profile_text(profile, function->title), TEXT_XML);
		labels[function - profile->functions.items] = intern_string(texts, text);
	}
	return labels;
}

uint32_t flame_graph_child(struct flame_graph *graph, uint32_t parent, uint32_t label)
{
	uint64_t key = (uint64_t)parent << 32 | label;
	uint32_t child = int_map_get(&graph->children, key);
	if (!child) {
		uint32_t depth = vector_slot(&graph->nodes, parent)->depth + 1;
		int_map_set(&graph->children, key, child = graph->nodes.count);
		vector_push(&graph->nodes, (struct flame_node){label, parent, depth});
	}
	return child;
}

static int compare_by_row_and_name(const void *left, const void *right)
{
	const struct flame_node *a = *(struct flame_node *const *)left,
				*b = *(struct flame_node *const *)right;
	return COMPARE(a->depth, b->depth) ?: strcmp(a->text, b->text);
}

static int compare_depth_first(const void *left, const void *right)
{
	const struct flame_node *a = *(struct flame_node *const *)left,
				*b = *(struct flame_node *const *)right;
	return COMPARE(a->start, b->start) ?: COMPARE(a->depth, b->depth);
}

struct layout {
	const struct flame_style *style;
	VECTOR(struct flame_node *) shown;
	uint32_t root_bottom;
	double total;
	uint32_t used_shades; /* a bit for each */
};

static void lay_out(struct flame_graph *graph, struct layout *layout)
{
	layout->total = vector_slot(&graph->nodes, 0)->size ?: 1;
	vector_each (node, &graph->nodes) {
		node->text = node->depth ? intern_text(layout->style->labels, node->label) : "all";
		if (!node->depth || node->size >= NARROWEST_FRAME * layout->total)
			vector_push(&layout->shown, node);
	}
	vector_sort(&layout->shown, compare_by_row_and_name);
	vector_each (shown, &layout->shown) {
		struct flame_node *node = *shown, *parent = &graph->nodes.items[node->parent];
		layout->root_bottom = TOP_MARGIN + (node->depth + 1) * ROW_HEIGHT;
		layout->used_shades |= node->is_shaded << node->shade;
		if (!node->depth)
			continue;
		node->start = node->next_child_start = parent->next_child_start;
		parent->next_child_start += node->size;
	}
	vector_sort(&layout->shown, compare_depth_first);
}

/* One row, of the shades that have a bit in `used`. */
static void write_legend(FILE *out, const struct flame_shade *shades, uint32_t used, int y)
{
	size_t x = SWATCH_SIZE / 2;
	for (const struct flame_shade *shade = shades; used; shade++, used >>= 1) {
		if (!(used & 1))
			continue;
		fprintf(out,
		        "<rect x=\"%zu\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/><text x=\"%zu\" y=\"%d\" dx=\"4\" dy=\"-2\">%s</text>\n",
		        x, y, SWATCH_SIZE, SWATCH_SIZE, shade->colour, x + SWATCH_SIZE, y + SWATCH_SIZE,
		        shade->name);
		x += (size_t)2 * SWATCH_SIZE + strlen(shade->name) * LEGEND_LETTER_WIDTH;
	}
}

static void write_top(FILE *out, const struct layout *layout)
{
	uint32_t wait_kinds = layout->used_shades >> layout->style->shade_count,
		 others = layout->used_shades - (wait_kinds << layout->style->shade_count);
	AUTO_FREE char *totals = layout->style->totals ? escaped(layout->style->totals, TEXT_XML) : NULL;
	int second_row = (wait_kinds || totals) && others ? ROW_HEIGHT : 0;
	AUTO_FREE char *title = escaped(layout->style->title, TEXT_XML);
	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n<title>%s</title>\n<style>\n"
	        "text { font: 12px sans-serif; fill: #1a1a1a }\n.frame { cursor: pointer }\n"
	        ".frame rect { stroke: #fff; stroke-width: 1 }\n.frame:hover rect { stroke: #000; stroke-width: 2 }\n"
	        ".narrow text { display: none }\n.match rect { fill: #f06bd8 }\n"
	        ".event text { font-weight: bold }\n.event:not(.shown) { opacity: 0.45 }\n</style>\n"
	        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
	        "<g transform=\"translate(0 %u)\">\n"
	        "<text x=\"6\" y=\"20\" style=\"font-size: 16px; font-weight: bold\">%s</text>\n"
	        "<text id=\"status\" x=\"99.5%%\" y=\"20\" text-anchor=\"end\">Click to zoom, / to search, Esc to reset</text>\n",
	        layout->root_bottom + BOTTOM_MARGIN + second_row, title, layout->root_bottom, title);
	if (totals)
		fprintf(out, "<text id=\"totals\" x=\"6\" y=\"%d\" font-weight=\"bold\">%s</text>\n",
		        LEGEND_Y + SWATCH_SIZE - 2, totals);
	write_legend(out, wait_shades, wait_kinds, LEGEND_Y);
	write_legend(out, layout->style->shades, others, LEGEND_Y + second_row);
	fputs("</g>\n", out);
}

/* A package would fill most frames, so only the tooltip has it. A signature, a line or a tier may follow the
 * name. */
static const char *short_label(const struct flame_node *node)
{
	const char *method = presentation_of(node->runtime)->has_packages
	                             ? memrchr(node->text, '.', strcspn(node->text, " ("))
	                             : NULL;
	const char *class = method ? memrchr(node->text, '.', method - node->text) : NULL;
	return class ? class + 1 : node->text;
}

static const char *classes_of(const struct flame_style *style, const struct flame_node *node, double share)
{
	if (style->first_event && node->depth == 1)
		return node->label == style->first_event ? " event shown" : " event";
	return share < NARROWEST_LABEL ? " narrow" : "";
}

static void write_frame(FILE *out, const struct layout *layout, const struct flame_node *node)
{
	const struct flame_style *style = layout->style;
	const struct flame_shade *shade = node->shade < style->shade_count
	                                          ? &style->shades[node->shade]
	                                          : &wait_shades[node->shade - style->shade_count];
	double share = node->depth ? node->size / layout->total : 1;
	fprintf(out, "<svg class=\"frame%s\" x=\"%.5f%%\" y=\"%u\" width=\"%.5f%%\" height=\"%d\"",
	        classes_of(style, node, share), 100 * node->start / layout->total,
	        layout->root_bottom - (node->depth + 1) * ROW_HEIGHT, 100 * share, ROW_HEIGHT - 1);
	if (style->totals)
		fprintf(out, " data-shares=\"%.4f %.4f\"", node->percents[0], node->percents[1]);
	fprintf(out, "><title>%s", node->text);
	style->describe(out, node, style->context);
	fprintf(out,
	        "</title><rect width=\"100%%\" height=\"100%%\" fill=\"%s\"/><text x=\"3\" y=\"12\">%s</text></svg>\n",
	        shade->colour, short_label(node));
}

void flame_graph_put_amount(FILE *out, uint64_t weight, const struct sample_sum *all, struct event event)
{
	uint64_t samples = weight_in_whole_samples(weight, all);
	if (all->has_periods && !event_is_counted_in_samples(event.kind))
		fputs(format_amount(weight, event.unit).text, out);
	else
		fprintf(out, "%" PRIu64 " sample%s", samples, plural(samples));
}

void flame_graph_write(struct flame_graph *graph, const struct flame_style *style, FILE *out)
{
	struct layout layout = {style};
	lay_out(graph, &layout);
	write_top(out, &layout);
	vector_each (node, &layout.shown)
		write_frame(out, &layout, *node);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_graph_script);
	vector_free(&layout.shown);
}

void flame_graph_free(struct flame_graph *graph)
{
	vector_free(&graph->nodes);
	int_map_free(&graph->children);
}
