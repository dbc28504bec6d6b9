/* Indexes a jitdump, at once or as it grows, and pairs each load with its line table and unwinding record. */
#include <inttypes.h>

#include "common/base/sort.h"
#include "convert/read/jit/jitdump.h"

enum { CODE_SIZE_LIMIT = INT32_MAX };

static void note_line_table(struct jitdump *dump, const struct record *record)
{
	struct jitdump_rows rows;
	if (!jitdump_parse_rows(record, &rows)) {
		dump->pairing.skipped++;
		return;
	}
	if (dump->pairing.waiting.offset && !dump->pairing.waiting.is_lent)
		int_map_set(&dump->pairing.overtaken, dump->pairing.waiting.address,
		            dump->pairing.waiting.offset);
	dump->pairing.waiting =
		(struct jitdump_line_table){.address = rows.address, .offset = record->offset};
	if (rows.left) {
		dump->pairing.waiting.first_row = cursor_u64(&rows.rest) - rows.address;
		dump->pairing.lowest_first_row =
			MIN(dump->pairing.lowest_first_row, dump->pairing.waiting.first_row);
	}
	/* Some producers write the table after its load. */
	struct jitdump_entry *last = dump->entries.count ? vector_last(&dump->entries) : NULL;
	if (last && !last->is_move && last->address == rows.address && !last->lines_offset) {
		last->lines_offset = record->offset;
		dump->pairing.waiting.is_lent = true;
	}
}

static void take_back_table(struct jitdump *dump, uint64_t offset)
{
	for (size_t i = dump->entries.count; i--;) {
		struct jitdump_entry *entry = &dump->entries.items[i];
		if (!entry->is_move && entry->lines_offset == offset) {
			entry->lines_offset = 0;
			return;
		}
	}
}

static uint64_t claim_line_table(struct jitdump *dump, const struct jitdump_load *load)
{
	struct jitdump_line_table table = dump->pairing.waiting;
	if (table.offset && (table.address == load->address || table.address - load->address < load->size)) {
		if (table.is_lent)
			take_back_table(dump, table.offset);
		dump->pairing.rows_pass_the_end |= table.first_row >= load->size;
		dump->pairing.waiting.offset = 0;
		return table.offset;
	}
	if (table.is_lent)
		dump->pairing.waiting.offset = 0;
	uint64_t offset = int_map_get(&dump->pairing.overtaken, load->address);
	if (offset)
		int_map_set(&dump->pairing.overtaken, load->address, 0);
	return offset;
}

static void note_load(struct jitdump *dump, const struct record *record)
{
	struct jitdump_load load;
	if (!jitdump_parse_load(record, &load) || load.size > CODE_SIZE_LIMIT) {
		dump->pairing.skipped++;
		return;
	}
	/* A load of size 0 is a label inside other code, and must not take that code's place or its lines. */
	if (!load.size)
		return;
	vector_push(&dump->entries, (struct jitdump_entry){.time = record->time,
	                                                   .address = load.address,
	                                                   .index = load.index,
	                                                   .offset = record->offset,
	                                                   .lines_offset = claim_line_table(dump, &load),
	                                                   .unwinding_offset = dump->pairing.unwinding_offset,
	                                                   .size = load.size,
	                                                   .pid = load.pid});
	dump->pairing.unwinding_offset = 0;
	dump->has_several_writers |= load.pid != dump->entries.items[0].pid;
}

static void note_move(struct jitdump *dump, const struct record *record)
{
	struct jitdump_move move;
	if (!jitdump_parse_move(record, &move) || move.size > CODE_SIZE_LIMIT) {
		dump->pairing.skipped++;
		return;
	}
	vector_push(&dump->entries, (struct jitdump_entry){.time = record->time,
	                                                   .address = move.address,
	                                                   .index = move.index,
	                                                   .offset = record->offset,
	                                                   .old_address = move.old_address,
	                                                   .size = move.size,
	                                                   .is_move = true,
	                                                   .pid = move.pid});
}

static void note_record(struct jitdump *dump, const struct record *record)
{
	switch (record->kind) {
	case JITDUMP_LOAD:
		note_load(dump, record);
		break;
	case JITDUMP_MOVE:
		note_move(dump, record);
		break;
	case JITDUMP_DEBUG_INFO:
		note_line_table(dump, record);
		break;
	case JITDUMP_UNWINDING_INFO:
		dump->pairing.unwinding_offset = record->offset;
		break;
	case JITDUMP_CLOSE: /* a forked child may close the file while its parent writes on */
		break;
	default:
		dump->pairing.skipped++;
	}
}

/* No single table shows the bias, but a whole dump does: none starts below it, and some start right at it. */
static uint64_t find_row_bias(const struct jitdump *dump)
{
	bool biased = dump->pairing.lowest_first_row >= JITDUMP_OLD_ROW_BIAS &&
	              (dump->pairing.lowest_first_row == JITDUMP_OLD_ROW_BIAS ||
	               dump->pairing.rows_pass_the_end || jitdump_is_written_by_v8(dump));
	return biased ? JITDUMP_OLD_ROW_BIAS : 0;
}

static void finish(struct jitdump *dump, struct warnings *warnings)
{
	if (dump->pairing.skipped)
		warnings_add(
			warnings,
			"%s: skipped %zu unknown or malformed records; `jitstack dump --check` lists them",
			dump->framed.file.path, dump->pairing.skipped);
	int_map_free(&dump->pairing.overtaken);
}

void jitdump_index(struct jitdump *dump, struct warnings *warnings)
{
	size_t indexed = dump->entries.count;
	struct record_scan scan = record_scan_resume(&dump->framed);
	for (struct record record; record_scan_next(&scan, &record);)
		note_record(dump, &record);
	warnings_add_error(warnings, record_scan_finish(&scan));
	if (!dump->framed.may_grow)
		finish(dump, warnings);
	dump->row_bias = find_row_bias(dump);
	vector_sort_tail_by(&dump->entries, indexed, time);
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
