/* Gives back the room of a dump's or a journal's old records, while its agent goes on appending. The records
 * that stay slide towards the start, in their order, and the rest of the stretch becomes the file's hole. */
#pragma once

#include "common/base/int_map.h"
#include "convert/read/jit/record_scan.h"

struct compaction {
	uint64_t start, end; /* of the stretch, which must include the hole that the file has already */
	struct int_map kept; /* its keys are the offsets of the records that stay */
	/* May change the copy of a record's body. It may be NULL. */
	void (*amend)(void *context, const struct record *record, uint8_t *body);
	void *context;
};

static inline void compaction_keep(struct compaction *compaction, uint64_t offset)
{
	int_map_set(&compaction->kept, offset, offset);
}

/* Sets errno if it fails, and the stretch is then damaged. */
bool compaction_run(struct compaction *compaction, struct framed_file *framed);
/* After the run: where a record is now, or 0 if it is gone. */
uint64_t compaction_new_offset(const struct compaction *compaction, uint64_t offset);
void compaction_free(struct compaction *compaction);
