/* The sets of labels that a program has made, and which of them each thread had when. */
#pragma once

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/read/jit/record_scan.h"

struct label_switch {
	uint64_t time, offset; /* of its record */
	uint32_t set;
};

/* A zeroed index is empty. */
struct label_index {
	struct int_map threads; /* to a VECTOR of its switches, in time order */
	struct int_map sets;    /* to an id in `pairs` */
	struct intern_table pairs;
};

/* Takes a JOURNAL_LABELS or a JOURNAL_LABEL_SWITCH record. */
void label_index_add(struct label_index *index, const struct record *record);
/* The thread's last switch up to that time, or NULL. The id is that in its own pid namespace. */
const struct label_switch *label_index_find(const struct label_index *index, int32_t tid, uint64_t time);
/* Keys and values in turn, as strings. Empty for an unknown set. */
struct cursor label_index_pairs(const struct label_index *index, uint32_t set);
/* Drops the switches that no lookup from `time` on can give. */
void label_index_forget(struct label_index *index, uint64_t time);
void label_index_free(struct label_index *index);
