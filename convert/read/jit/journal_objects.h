/* What an agent learns of sampled objects after their allocation: their types, and which of them stay alive.
 */
#pragma once

#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "convert/read/jit/record_scan.h"

/* A zeroed index is empty. */
struct object_index {
	struct int_map survivors;
	struct int_map halvings; /* by the round of recording */
	struct int_map types;    /* to an id in `type_names` */
	struct intern_table type_names;
};

/* Takes a JOURNAL_SURVIVOR, JOURNAL_THINNING or JOURNAL_OBJECT_TYPE record. */
void object_index_add(struct object_index *index, const struct record *record);
/* How many sampled objects this one stands for among the live ones; 0 unless it is alive and still tracked.
 */
uint64_t object_index_live_weight(const struct object_index *index, uint64_t id);
/* Empty if the journal has none. */
const char *object_index_type(const struct object_index *index, uint64_t id);
void object_index_free(struct object_index *index);
