#include "convert/source/record_queue.h"

#include "common/base/sort.h"

/* Copies bytes to `*room`, and moves that past them. */
static void *place(char **room, const void *bytes, size_t size)
{
	void *copy = *room;
	if (size)
		*room = mempcpy(copy, bytes, size);
	return copy;
}

/* The member that points to the record's text, or NULL if it has none. */
static const char **text_of(struct source_record *record)
{
	if (record->kind == RECORD_MAPPING || record->kind == RECORD_KERNEL_MAPPING)
		return &record->mapping.path;
	return record->kind == RECORD_NAME || record->kind == RECORD_EXEC ? &record->task.name : NULL;
}

/* One allocation holds the record and all that it borrowed. */
static struct source_record *copy_record(struct source_record record)
{
	const char **text = text_of(&record);
	bool is_sample = record.kind == RECORD_SAMPLE;
	size_t text_size = text ? strlen(*text) + 1 : 0,
	       stack_size = is_sample ? record.sample.stack_size : 0,
	       chain_size = is_sample ? record.sample.callchain_length * sizeof(struct chain_entry) : 0;
	size_t fields_size = is_sample ? cursor_left(&record.sample.fields) : 0;
	struct source_record *copy =
		xreallocarray(NULL, sizeof(record) + chain_size + stack_size + fields_size + text_size, 1);
	char *room = (char *)(copy + 1);
	if (is_sample) {
		record.sample.callchain = place(&room, record.sample.callchain, chain_size);
		record.sample.stack = place(&room, record.sample.stack, stack_size);
		record.sample.fields = cursor_over(place(&room, record.sample.fields.at, fields_size),
		                                   fields_size, record.sample.fields.swap);
	} else if (text) {
		*text = place(&room, *text, text_size);
	}
	*copy = record;
	return copy;
}

void record_queue_add(struct record_queue *queue, const struct source_record *record)
{
	vector_push(&queue->records, (struct queued_record){record->time, copy_record(*record)});
}

void record_queue_drain(struct record_queue *queue, uint64_t until, record_visitor *visit, void *context)
{
	size_t kept = 0;
	vector_sort_by(&queue->records, time);
	vector_each (queued, &queue->records) {
		if (queued->time > until) {
			queue->records.items[kept++] = *queued;
			continue;
		}
		visit(context, queued->copy);
		free(queued->copy);
	}
	queue->records.count = kept;
}

void record_queue_free(struct record_queue *queue)
{
	vector_each (queued, &queue->records)
		free(queued->copy);
	vector_free(&queue->records);
}
