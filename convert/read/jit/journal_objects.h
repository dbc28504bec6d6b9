/* What an agent learns of sampled objects after their allocation: their types, and which of them stay alive.
 */
#pragma once

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/read/jit/record_scan.h"
#include "jitstack/journal.h"

/* A zeroed index is empty. */
struct object_index {
	struct int_map fates, merged;
	struct int_map halvings; /* by the round of recording */
	struct int_map types;    /* to an id in `type_names` */
	struct intern_table type_names;
};

struct journalled_object {
	const char *type; /* empty if the journal has none */
	bool is_merged;
	enum journal_object_fate fate; /* 0 if it has outlived no collection, or was not tracked to the end */
	uint64_t stands_for;           /* how many sampled objects, among those with a fate */
};

/* Takes a JOURNAL_THINNING record, or one about an object. */
void object_index_add(struct object_index *index, const struct record *record);
struct journalled_object object_index_find(const struct object_index *index, uint64_t id);
void object_index_free(struct object_index *index);
