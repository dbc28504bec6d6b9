#include "convert/read/jit/journal_objects.h"

#include "jitstack/journal.h"

void object_index_add(struct object_index *index, const struct record *record)
{
	struct cursor body = record->body;
	uint64_t id = cursor_u64(&body);
	if (record->kind == JOURNAL_OBJECT_TYPE) {
		int_map_set(&index->types, id, intern_string(&index->type_names, cursor_string(&body)));
		return;
	}
	uint8_t value = cursor_u8(&body);
	if (body.failed)
		return;
	if (record->kind == JOURNAL_SURVIVOR)
		int_map_set(&index->survivors, id, value);
	else if (value < JOURNAL_OBJECT_ROUND_SHIFT)
		int_map_set(&index->halvings, id >> JOURNAL_OBJECT_ROUND_SHIFT, value);
}

uint64_t object_index_live_weight(const struct object_index *index, uint64_t id)
{
	uint64_t step = 1ULL << int_map_get(&index->halvings, id >> JOURNAL_OBJECT_ROUND_SHIFT);
	return int_map_get(&index->survivors, id) && id % step == 0 ? step : 0;
}

const char *object_index_type(const struct object_index *index, uint64_t id)
{
	return intern_text(&index->type_names, int_map_get(&index->types, id));
}

void object_index_free(struct object_index *index)
{
	int_map_free(&index->survivors);
	int_map_free(&index->halvings);
	int_map_free(&index->types);
	intern_free(&index->type_names);
}
