#include "convert/read/jit/journal_labels.h"

#include "jitstack/journal.h"

struct label_switches {
	struct label_switch *items;
	size_t count, capacity;
};

/* A switch that was noticed late goes before the few that have been written since. */
static void add_switch(struct label_index *index, int32_t tid, struct label_switch change)
{
	enum { FURTHEST_BACK = 64 };
	struct label_switches *own = int_map_get_pointer(&index->threads, (uint32_t)tid);
	if (!own)
		int_map_set_pointer(&index->threads, (uint32_t)tid, own = xcalloc(1, sizeof(*own)));
	size_t at = vector_count_up_to(own, time, change.time);
	if (own->count - at > FURTHEST_BACK)
		return;
	vector_reserve(own, own->count + 1);
	memmove(own->items + at + 1, own->items + at, (own->count++ - at) * sizeof(change));
	own->items[at] = change;
}

void label_index_add(struct label_index *index, const struct record *record)
{
	struct cursor body = record->body;
	if (record->kind == JOURNAL_LABELS) {
		uint32_t set = cursor_uleb(&body);
		int_map_set(&index->sets, set, intern(&index->pairs, body.at, cursor_left(&body)));
		return;
	}
	int32_t tid = (int32_t)cursor_u32(&body);
	struct label_switch change = {record->time, record->offset, cursor_uleb(&body)};
	if (!body.failed)
		add_switch(index, tid, change);
}

static const struct label_switch *last_switch(const struct label_index *index, int32_t tid, uint64_t time)
{
	const struct label_switches *own = int_map_get_pointer(&index->threads, (uint32_t)tid);
	size_t passed = own ? vector_count_up_to(own, time, time) : 0;
	return passed ? &own->items[passed - 1] : NULL;
}

const struct label_switch *label_index_find(const struct label_index *index, int32_t tid, uint64_t time)
{
	const struct label_switch *own = last_switch(index, tid, time);
	const struct label_switch *end = last_switch(index, JOURNAL_EVERY_THREAD, time);
	return own && end && end->time > own->time ? end : own;
}

struct cursor label_index_pairs(const struct label_index *index, uint32_t set)
{
	struct intern_key pairs = intern_key(&index->pairs, int_map_get(&index->sets, set));
	return cursor_over(pairs.bytes, pairs.size, false);
}

void label_index_forget(struct label_index *index, uint64_t time)
{
	int_map_each (struct label_switches, own, &index->threads) {
		size_t passed = vector_count_up_to(own, time, time);
		if (passed < 2)
			continue;
		own->count -= passed - 1;
		memmove(own->items, own->items + passed - 1, own->count * sizeof(*own->items));
	}
}

static void free_switches(void *own)
{
	vector_free((struct label_switches *)own);
	free(own);
}

void label_index_free(struct label_index *index)
{
	int_map_free_pointers(&index->threads, free_switches);
	int_map_free(&index->sets);
	intern_free(&index->pairs);
}
