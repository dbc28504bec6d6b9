#include "convert/read/jit/journal_threads.h"

#include "common/base/clock.h"
#include "common/base/sort.h"
#include "common/base/text.h"

/* How long an agent may take to notice a new thread or a new name. */
#define LATEST_NAMING SECOND

void thread_index_add(struct thread_index *index, const struct record *record)
{
	struct cursor body = record->body;
	uint32_t tid = cursor_u32(&body), name = intern_string(&index->names, cursor_string(&body));
	if (!body.failed)
		vector_push(index, (struct thread_naming){tid, record->time, name});
}

void thread_index_sort(struct thread_index *index)
{
	if (index->sorted < index->count)
		vector_sort_appended(index, index->sorted);
	index->sorted = index->count;
}

const char *thread_index_find(const struct thread_index *index, struct thread_query query)
{
	uint64_t tid = (uint32_t)query.tid;
	size_t first = vector_count_up_to(index, tid, tid - 1), end = vector_count_up_to(index, tid, tid);
	if (first >= end)
		return "";
	const struct thread_naming *own = index->items + first;
	size_t passed = array_count_up_to(own, end - first, time, query.time);
	bool has_next = passed < end - first && own[passed].time - query.time < LATEST_NAMING;
	const char *next = has_next ? intern_text(&index->names, own[passed].name) : "";
	/* An older name is that of an earlier thread with the same id. */
	if (!passed || own[passed - 1].time < query.born)
		return next;
	/* The kernel may have heard of a new name before the agent did. */
	const char *current = intern_text(&index->names, own[passed - 1].name);
	return text_after(next, query.short_name) && !text_after(current, query.short_name) ? next : current;
}

void thread_index_free(struct thread_index *index)
{
	intern_free(&index->names);
	vector_free(index);
	index->sorted = 0;
}
