#include "convert/read/jit/journal_labels.h"

#include "common/base/clock.h"
#include "jitstack/journal.h"

struct label_switches {
	struct label_switch *items;
	size_t count, capacity;
};

/* A switch that was noticed late goes before the few that have been written since. */
static void add_switch(struct int_map *threads, int32_t tid, struct label_switch change)
{
	enum { FURTHEST_BACK = 64 };
	struct label_switches *own = int_map_get_pointer(threads, (uint32_t)tid);
	if (!own)
		int_map_set_pointer(threads, (uint32_t)tid, own = xcalloc(1, sizeof(*own)));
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
	bool is_for_sample = record->kind == JOURNAL_SAMPLE_LABELS;
	struct label_switch change = {record->time, record->offset,
	                              .pc = is_for_sample ? cursor_u64(&body) : 0};
	change.set = cursor_uleb(&body);
	change.thread_name = is_for_sample ? intern_string(&index->pairs, cursor_string(&body)) : 0;
	if (!body.failed)
		add_switch(is_for_sample ? &index->samples : &index->threads, tid, change);
}

static const struct label_switch *last_switch(const struct label_index *index, int32_t tid, uint64_t time)
{
	const struct label_switches *own = int_map_get_pointer(&index->threads, (uint32_t)tid);
	size_t passed = own ? vector_count_up_to(own, time, time) : 0;
	return passed ? &own->items[passed - 1] : NULL;
}

/* The handler runs when the thread next has a processor, before it has run on. A system call that will be
 * restarted has its pc moved back. */
static const struct label_switch *find_for_sample(const struct label_index *index, struct label_query query)
{
	enum { LONGEST_SYSTEM_CALL = 4 };
	const struct label_switches *own = int_map_get_pointer(&index->samples, (uint32_t)query.tid);
	size_t passed = own ? vector_count_up_to(own, time, query.time - 1) : 0;
	const struct label_switch *next = own && passed < own->count ? &own->items[passed] : NULL;
	return next && next->time - query.time < SECOND && query.pc - next->pc <= LONGEST_SYSTEM_CALL ? next
	                                                                                              : NULL;
}

const struct label_switch *label_index_find(const struct label_index *index, struct label_query query)
{
	const struct label_switch *own = last_switch(index, query.tid, query.time);
	const struct label_switch *end = last_switch(index, JOURNAL_EVERY_THREAD, query.time);
	return find_for_sample(index, query) ?: own && end && end->time > own->time ? end : own;
}

struct cursor label_index_pairs(const struct label_index *index, uint32_t set)
{
	struct intern_key pairs = intern_key(&index->pairs, int_map_get(&index->sets, set));
	return cursor_over(pairs.bytes, pairs.size, false);
}

static void forget(struct int_map *threads, uint64_t time)
{
	int_map_each (struct label_switches, own, threads) {
		size_t passed = vector_count_up_to(own, time, time);
		if (passed < 2)
			continue;
		own->count -= passed - 1;
		memmove(own->items, own->items + passed - 1, own->count * sizeof(*own->items));
	}
}

void label_index_forget(struct label_index *index, uint64_t time)
{
	forget(&index->threads, time);
	forget(&index->samples, time);
}

static void free_switches(void *own)
{
	vector_free((struct label_switches *)own);
	free(own);
}

void label_index_free(struct label_index *index)
{
	int_map_free_pointers(&index->threads, free_switches);
	int_map_free_pointers(&index->samples, free_switches);
	int_map_free(&index->sets);
	intern_free(&index->pairs);
}
