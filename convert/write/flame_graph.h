/* Draws a flame graph as one SVG file. It needs no script to be read; flame_graph.js adds zoom and search. A
 * zeroed graph is empty. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/base/int_map.h"
#include "common/base/intern.h"

struct flame_node {
	uint32_t label, parent, depth;
	double size; /* which its width follows */
	uint8_t runtime, shade;
	bool is_shaded; /* its shade belongs in the legend */
	double start, next_child_start;
	const char *text;
};

struct flame_graph {
	VECTOR(struct flame_node) nodes; /* the first is the root */
	struct int_map children;         /* parent and label to node */
};

struct flame_shade {
	const char *name, *colour;
};

struct flame_style {
	const char *title;
	const struct intern_table *labels; /* escaped for XML */
	const struct flame_shade *shades;
	size_t shade_count;
	/* Writes what follows the label in a node's tooltip, which starts like " (2 samples, ". */
	void (*describe)(FILE *out, const struct flame_node *node, const void *context);
	const void *context;
};

/* The index of the node with that label above `parent`, which is made if need be, as is the root. */
uint32_t flame_graph_child(struct flame_graph *graph, uint32_t parent, uint32_t label);
void flame_graph_write(struct flame_graph *graph, const struct flame_style *style, FILE *out);
void flame_graph_free(struct flame_graph *graph);
