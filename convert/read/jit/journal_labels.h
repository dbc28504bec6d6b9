/* The sets of labels that a program has made, and which of them each thread had when. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/read/jit/record_scan.h"

struct label_switch {
	uint64_t time, offset; /* of its record */
	uint32_t set;
	/* If it is for one sample alone: */
	uint32_t thread_name; /* an id in `pairs`, or 0 */
	uint64_t pc;
};

struct label_query {
	int32_t tid; /* in its own pid namespace */
	uint64_t time;
	uint64_t pc; /* 0 if no record can be for this sample alone */
};

/* A zeroed index is empty. */
struct label_index {
	struct int_map threads; /* to a VECTOR of its switches, in time order */
	struct int_map samples; /* the same, of those for one sample */
	struct int_map sets;    /* to an id in `pairs` */
	struct intern_table pairs;
};

/* Takes a JOURNAL_LABELS, JOURNAL_LABEL_SWITCH or JOURNAL_SAMPLE_LABELS record. */
void label_index_add(struct label_index *index, const struct record *record);
/* The sample's own labels, else its thread's last switch up to then, else NULL. */
const struct label_switch *label_index_find(const struct label_index *index, struct label_query query);
/* Keys and values in turn, as strings. Empty for an unknown set. */
struct cursor label_index_pairs(const struct label_index *index, uint32_t set);
/* Drops the switches that no lookup from `time` on can give. */
void label_index_forget(struct label_index *index, uint64_t time);
void label_index_free(struct label_index *index);
