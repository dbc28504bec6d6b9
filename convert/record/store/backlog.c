#include "convert/record/store/backlog.h"

#include <string.h>

#include "common/base/sort.h"

void backlog_add(struct backlog *backlog, struct waiting_record record)
{
	vector_push(&backlog->records, record);
	backlog->size += record.bytes->size;
}

void backlog_drain(struct backlog *backlog, uint64_t until, waiting_record_taker *take, void *context)
{
	struct waiting_record *records = backlog->records.items;
	size_t taken = 0;
	vector_sort_by(&backlog->records, time);
	for (;
	     taken < backlog->records.count && records[taken].time <= until && take(context, &records[taken]);
	     taken++) {
		backlog->size -= records[taken].bytes->size;
		free(records[taken].bytes);
	}
	backlog->records.count -= taken;
	if (taken)
		memmove(records, records + taken, backlog->records.count * sizeof(*records));
}

void backlog_free(struct backlog *backlog)
{
	vector_each (record, &backlog->records)
		free(record->bytes);
	vector_free(&backlog->records);
}
