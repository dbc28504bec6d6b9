/* One pass over a jitdump, which pairs each load with its line table and unwinding record. */
#include <inttypes.h>

#include "common/base/int_map.h"
#include "common/base/sort.h"
#include "convert/read/jit/jitdump.h"

enum { CODE_SIZE_LIMIT = INT32_MAX };

struct line_table {
	uint64_t address, offset;
	uint64_t first_row; /* relative to the code */
	size_t lent_to;     /* the earlier load, counting from 1, that has it unless a later one claims it */
};

struct indexer {
	struct jitdump *dump;
	struct line_table waiting;
	struct int_map
		overtaken; /* address to offset: tables whose load another thread's records came before */
	uint64_t unwinding_offset;
	size_t skipped;
	uint64_t lowest_first_row;
	bool rows_pass_the_end;
};

static void note_line_table(struct indexer *indexer, const struct record *record)
{
	struct jitdump_rows rows;
	if (!jitdump_parse_rows(record, &rows)) {
		indexer->skipped++;
		return;
	}
	if (indexer->waiting.offset && !indexer->waiting.lent_to)
		int_map_set(&indexer->overtaken, indexer->waiting.address, indexer->waiting.offset);
	indexer->waiting = (struct line_table){.address = rows.address, .offset = record->offset};
	if (rows.left) {
		indexer->waiting.first_row = cursor_u64(&rows.rest) - rows.address;
		indexer->lowest_first_row = MIN(indexer->lowest_first_row, indexer->waiting.first_row);
	}
	/* Some producers write the table after its load. */
	struct jitdump_entry *last =
		indexer->dump->entries.count ? vector_last(&indexer->dump->entries) : NULL;
	if (last && !last->is_move && last->address == rows.address && !last->lines_offset) {
		last->lines_offset = record->offset;
		indexer->waiting.lent_to = indexer->dump->entries.count;
	}
}

static uint64_t claim_line_table(struct indexer *indexer, const struct jitdump_load *load)
{
	struct line_table table = indexer->waiting;
	if (table.offset && (table.address == load->address || table.address - load->address < load->size)) {
		if (table.lent_to)
			indexer->dump->entries.items[table.lent_to - 1].lines_offset = 0;
		indexer->rows_pass_the_end |= table.first_row >= load->size;
		indexer->waiting.offset = 0;
		return table.offset;
	}
	if (table.lent_to)
		indexer->waiting.offset = 0;
	uint64_t offset = int_map_get(&indexer->overtaken, load->address);
	if (offset)
		int_map_set(&indexer->overtaken, load->address, 0);
	return offset;
}

static void note_load(struct indexer *indexer, const struct record *record)
{
	struct jitdump_load load;
	if (!jitdump_parse_load(record, &load) || load.size > CODE_SIZE_LIMIT) {
		indexer->skipped++;
		return;
	}
	/* A load of size 0 is a label inside other code, and must not take that code's place or its lines. */
	if (!load.size)
		return;
	vector_push(&indexer->dump->entries,
	            (struct jitdump_entry){.time = record->time,
	                                   .address = load.address,
	                                   .index = load.index,
	                                   .offset = record->offset,
	                                   .lines_offset = claim_line_table(indexer, &load),
	                                   .unwinding_offset = indexer->unwinding_offset,
	                                   .size = load.size,
	                                   .pid = load.pid});
	indexer->unwinding_offset = 0;
	indexer->dump->has_several_writers |= load.pid != indexer->dump->entries.items[0].pid;
}

static void note_move(struct indexer *indexer, const struct record *record)
{
	struct jitdump_move move;
	if (!jitdump_parse_move(record, &move) || move.size > CODE_SIZE_LIMIT) {
		indexer->skipped++;
		return;
	}
	vector_push(&indexer->dump->entries, (struct jitdump_entry){.time = record->time,
	                                                            .address = move.address,
	                                                            .index = move.index,
	                                                            .offset = record->offset,
	                                                            .old_address = move.old_address,
	                                                            .size = move.size,
	                                                            .is_move = true,
	                                                            .pid = move.pid});
}

static void note_record(struct indexer *indexer, const struct record *record)
{
	switch (record->kind) {
	case JITDUMP_LOAD:
		note_load(indexer, record);
		break;
	case JITDUMP_MOVE:
		note_move(indexer, record);
		break;
	case JITDUMP_DEBUG_INFO:
		note_line_table(indexer, record);
		break;
	case JITDUMP_UNWINDING_INFO:
		indexer->unwinding_offset = record->offset;
		break;
	case JITDUMP_CLOSE: /* a forked child may close the file while its parent writes on */
		break;
	default:
		indexer->skipped++;
	}
}

/* No single table shows the bias, but a whole dump does: none starts below it, and some start right at it. */
static uint64_t find_row_bias(const struct indexer *indexer)
{
	bool biased = indexer->lowest_first_row >= JITDUMP_OLD_ROW_BIAS &&
	              (indexer->lowest_first_row == JITDUMP_OLD_ROW_BIAS || indexer->rows_pass_the_end ||
	               jitdump_is_written_by_v8(indexer->dump));
	return biased ? JITDUMP_OLD_ROW_BIAS : 0;
}

void jitdump_index(struct jitdump *dump, struct warnings *warnings)
{
	struct indexer indexer = {.dump = dump, .lowest_first_row = UINT64_MAX};
	struct record_scan scan = record_scan_start(&dump->framed);
	for (struct record record; record_scan_next(&scan, &record);)
		note_record(&indexer, &record);
	warnings_add_error(warnings, record_scan_finish(&scan));
	if (indexer.skipped)
		warnings_add(
			warnings,
			"%s: skipped %zu unknown or malformed records; `jitstack dump --check` lists them",
			dump->framed.file.path, indexer.skipped);
	int_map_free(&indexer.overtaken);
	dump->row_bias = find_row_bias(&indexer);
	vector_sort_by(&dump->entries, time);
}

struct range jitdump_entry_range(const struct jitdump_entry *entry, void *owner, const struct range_map *live)
{
	if (!entry->is_move)
		return (struct range){entry->address, range_end(entry->address, entry->size), owner};
	/* By address, not by index: some producers give every load the same one. */
	const struct range *old = range_map_find(live, entry->old_address);
	if (!old || old->start != entry->old_address)
		return (struct range){0};
	return (struct range){entry->address, range_end(entry->address, old->end - old->start), old->owner};
}
