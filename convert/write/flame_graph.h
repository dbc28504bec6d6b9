/* Draws a flame graph as one SVG file. It needs no script to be read; flame_graph.js adds zoom and search. A
 * zeroed graph is empty. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/profile/profile.h"

struct flame_node {
	uint32_t label, parent, depth;
	double size;       /* which its width follows */
	float percents[2]; /* in a comparison: before and after */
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

/* The viewer has the same. That of WAIT_NONE is for CPU time beside waits. */
extern const struct flame_shade wait_shades[WAIT_KIND_COUNT];

struct flame_style {
	const char *title;
	const struct intern_table *labels; /* escaped for XML */
	const struct flame_shade *shades;
	size_t shade_count; /* a shade past these is one of `wait_shades` */
	/* Writes what follows the label in a node's tooltip, which starts like " (2 samples, 1.00%". */
	void (*describe)(FILE *out, const struct flame_node *node, const void *context);
	const void *context;
	const char *totals; /* how they changed, if it is a comparison; otherwise NULL */
	/* If not 0, the root's children are events, of which the script shows one at a time: first the one
	 * with this label. */
	uint32_t first_event;
};

/* For each of the profile's functions, the label of its title in `texts`. The caller frees them. */
uint32_t *flame_graph_labels(const struct profile *profile, struct intern_table *texts);
/* The index of the node with that label above `parent`, which is made if need be, as is the root. */
uint32_t flame_graph_child(struct flame_graph *graph, uint32_t parent, uint32_t label);
/* A weight that is part of `all`, as a tooltip has it: in samples, or for waits and bytes in their unit. */
void flame_graph_put_amount(FILE *out, uint64_t weight, const struct sample_sum *all, struct event event);
void flame_graph_write(struct flame_graph *graph, const struct flame_style *style, FILE *out);
void flame_graph_free(struct flame_graph *graph);
