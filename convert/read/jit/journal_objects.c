#include "convert/read/jit/journal_objects.h"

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
	if (record->kind == JOURNAL_OBJECT_FATE)
		int_map_set(&index->fates, id, value);
	else if (record->kind == JOURNAL_OBJECT_IS_MERGED)
		int_map_set(&index->merged, id, value);
	else if (value < JOURNAL_OBJECT_ROUND_SHIFT)
		int_map_set(&index->halvings, id >> JOURNAL_OBJECT_ROUND_SHIFT, value);
}

struct journalled_object object_index_find(const struct object_index *index, uint64_t id)
{
	uint64_t step = 1ULL << int_map_get(&index->halvings, id >> JOURNAL_OBJECT_ROUND_SHIFT);
	return (struct journalled_object){intern_text(&index->type_names, int_map_get(&index->types, id)),
	                                  int_map_get(&index->merged, id),
	                                  id % step ? 0 : int_map_get(&index->fates, id), step};
}

void object_index_free(struct object_index *index)
{
	int_map_free(&index->fates);
	int_map_free(&index->merged);
	int_map_free(&index->halvings);
	int_map_free(&index->types);
	intern_free(&index->type_names);
}
