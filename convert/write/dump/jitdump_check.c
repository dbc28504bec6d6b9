/* A linter for JIT authors: each departure from the jitdump specification, and what stock perf does with
 * it. */
#include <inttypes.h>

#include "common/base/int_map.h"
#include "common/base/text.h"
#include "convert/read/jit/jitdump.h"
#include "convert/write/dump/departures.h"
#include "convert/write/dump/dump.h"

enum {
	VERSION_AT = 4,
	HEADER_SIZE_AT = 8,
	MACHINE_AT = 12,
	PAD_AT = 16,
	PID_AT = 20,
	TIME_AT = 24,
	FLAGS_AT = 32
};

static const char ignored[] = "ignores it";

struct checker {
	const struct jitdump *dump;
	struct listing *listing;
	struct int_map addresses_by_index; /* plus one */
	uint64_t waiting_rows;             /* the offset of a line table that no load has followed yet */
	uint64_t closed_at, last_time;
};

static void check_header(const struct checker *checker)
{
	const struct framed_file *framed = &checker->dump->framed;
	struct listing *listing = checker->listing;
	AUTO_FREE char *name = xformat("jit-%" PRIu32 ".dump", framed->pid);
	if (framed->version != JITDUMP_VERSION)
		departure(listing, VERSION_AT, framed->version ? "refuses the file" : ignored,
		          "the version is %" PRIu32 ", not 1", framed->version);
	if (framed->stated_header_size != JITDUMP_HEADER_SIZE)
		departure(listing, HEADER_SIZE_AT, "misreads the records, and silently names nothing",
		          "the header has %" PRIu32 " bytes, not 40", framed->stated_header_size);
	if (!framed->subject)
		departure(listing, MACHINE_AT, ignored, "the header names no ELF machine");
	if (framed->pad)
		departure(listing, PAD_AT, ignored, "the header's reserved word is 0x%" PRIx32 ", not 0",
		          framed->pad);
	if (!text_equal(path_last_part(framed->file.path), name))
		departure(listing, PID_AT, "finds a dump only under the pid of the process that maps it",
		          "the header's pid does not match the file's name, which should be %s", name);
	if (checker->dump->flags & ~(uint64_t)JITDUMP_FLAG_ARCH_TIMESTAMP)
		departure(listing, FLAGS_AT, "refuses the file",
		          "the header's flags, 0x%" PRIx64 ", have reserved bits set", checker->dump->flags);
}

static void check_rows(const struct checker *checker, const struct record *record, struct jitdump_rows rows,
                       uint64_t code_size)
{
	uint64_t expected = rows.left, count = 0, previous = 0;
	bool outside = false, unsorted = false, garbled = false, abbreviated = false;
	const char *previous_file = NULL;
	jitdump_rows_expect(&rows, checker->dump, code_size);
	for (const struct jitdump_row *row; (row = jitdump_rows_next(&rows)); count++) {
		outside |= row->address - checker->dump->row_bias - rows.address > code_size;
		unsorted |= row->address < previous;
		garbled |= strlen(row->file) != row->file_length;
		abbreviated |= row->file == previous_file;
		previous = row->address;
		previous_file = row->file;
	}
	const struct {
		bool found;
		const char *effect, *problem;
	} findings[] = {
		{count < expected, "reads past the record, and may crash",
	         "the line table has fewer rows than it says"},
		{count && checker->dump->row_bias, "shows wrong lines, since 2020",
	         "the line table's addresses are 0x40 too high"},
		{outside, "never uses them", "the line table has rows outside its code"},
		{unsorted, "shows wrong lines", "the line table's rows are not in address order"},
		{garbled, "misreads the rows after it", "a file name in the line table holds NULs"},
		{abbreviated, "takes it for the file's name in older versions",
	         "the line table has \\xff for \"the same file\""},
	};
	for (size_t i = 0; i < ARRAY_SIZE(findings); i++)
		if (findings[i].found)
			departure(checker->listing, record->offset, findings[i].effect, "%s",
			          findings[i].problem);
}

/* `load` is NULL where something else follows the waiting table. */
static void settle_waiting_rows(struct checker *checker, const struct jitdump_load *load)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	struct jitdump_rows rows;
	uint64_t offset = checker->waiting_rows;
	checker->waiting_rows = 0;
	if (!offset || !framed_file_read(&checker->dump->framed, offset, &storage, &record) ||
	    !jitdump_parse_rows(&record, &rows))
		return;
	if (load && load->address == rows.address)
		check_rows(checker, &record, rows, load->size);
	else
		departure(checker->listing, offset, "gives each table to the next load, whatever its address",
		          "the line table for 0x%" PRIx64 " is not followed by that code's load",
		          rows.address);
}

static bool check_load(struct checker *checker, const struct record *record)
{
	struct listing *listing = checker->listing;
	struct jitdump_load load;
	if (!jitdump_parse_load(record, &load))
		return false;
	settle_waiting_rows(checker, &load);
	if (!load.size)
		departure(listing, record->offset, "can lose the name of the code around it",
		          "the load has size 0");
	if (!load.code)
		departure(listing, record->offset, "takes other bytes for the code, and may crash",
		          "the load is too short for its %" PRIu64 " bytes of code", load.size);
	if (load.padding)
		departure(listing, record->offset,
		          "takes the code from the record's end, and disassembles the wrong bytes",
		          "the load has %zu bytes after its code", load.padding);
	if (load.code == (const uint8_t *)load.name + load.name_length)
		departure(listing, record->offset, "reads the name on into the code",
		          "the load's name has no NUL");
	if (load.vma != load.address)
		departure(listing, record->offset, ignored, "the load's vma differs from its code address");
	if (int_map_get(&checker->addresses_by_index, load.index))
		departure(listing, record->offset,
		          "overwrites the earlier load's ELF file, and shows wrong names",
		          "the load repeats code index %" PRIu64, load.index);
	int_map_set(&checker->addresses_by_index, load.index, load.address + 1);
	return true;
}

static bool check_move(struct checker *checker, const struct record *record)
{
	struct jitdump_move move;
	if (!jitdump_parse_move(record, &move))
		return false;
	if (int_map_get(&checker->addresses_by_index, move.index) != move.old_address + 1)
		departure(checker->listing, record->offset, "maps whatever has that index, or nothing",
		          "the move's code index %" PRIu64 " is not that of the code at its old address",
		          move.index);
	int_map_set(&checker->addresses_by_index, move.index, move.address + 1);
	return true;
}

static bool check_unwinding(const struct checker *checker, const struct record *record)
{
	struct jitdump_unwinding unwinding;
	if (!jitdump_parse_unwinding(record, &unwinding))
		return false;
	if (unwinding.size > unwinding.header_size && !unwinding.mapped_size)
		departure(checker->listing, record->offset, "does not unwind through the code",
		          "the unwinding record has rules, but a mapped size of 0");
	return true;
}

/* False if the record is too short for its fields. */
static bool check_body(struct checker *checker, const struct record *record)
{
	struct jitdump_rows rows;
	switch (record->kind) {
	case JITDUMP_LOAD:
		return check_load(checker, record);
	case JITDUMP_MOVE:
		return check_move(checker, record);
	case JITDUMP_DEBUG_INFO:
		settle_waiting_rows(checker, NULL);
		checker->waiting_rows = record->offset;
		return jitdump_parse_rows(record, &rows);
	case JITDUMP_CLOSE:
		checker->closed_at = record->offset;
		return true;
	case JITDUMP_UNWINDING_INFO:
		return check_unwinding(checker, record);
	default:
		departure(checker->listing, record->offset, "warns, and skips it",
		          "the record's kind, %" PRIu32 ", is unknown", record->kind);
		return true;
	}
}

static void check_record(struct checker *checker, const struct record *record)
{
	if (checker->closed_at)
		departure(checker->listing, checker->closed_at, "loses the later loads",
		          "records follow the close record");
	checker->closed_at = 0;
	if (record->kind == JITDUMP_LOAD || record->kind == JITDUMP_MOVE) {
		if (!checker->last_time && record->time < checker->dump->framed.time)
			departure(
				checker->listing, TIME_AT, ignored,
				"the header's time is later than the first load's, so it is of another clock");
		if (!record->time || record->time < checker->last_time)
			departure(checker->listing, record->offset,
			          "orders loads by time, so it may show the wrong one",
			          "the record's time is 0, or before the previous one's");
		checker->last_time = MAX(record->time, 1);
	}
	if (!check_body(checker, record))
		departure(checker->listing, record->offset, "reads past it, and may crash",
		          "the record is too short for its fields");
}

struct error *check_jitdump(const char *path, struct listing *listing)
{
	CLEANUP(jitdump_close) struct jitdump dump;
	CLEANUP(warnings_free) struct warnings repeated = {0};
	struct error *error = jitdump_open(&dump, path);
	if (error)
		return error;
	jitdump_index(&dump, &repeated);
	struct checker checker = {&dump, listing};
	departures_begin(listing, path, jitdump_format.name);
	check_header(&checker);
	struct record_scan scan = record_scan_start(&dump.framed);
	for (struct record record; record_scan_next(&scan, &record);)
		check_record(&checker, &record);
	settle_waiting_rows(&checker, NULL);
	departures_add_tail(listing, &scan, "stops reading there, silently");
	departures_end(listing);
	int_map_free(&checker.addresses_by_index);
	return NULL;
}
