#include <unistd.h>

#include "tests/unit/unit.h"

#include "agent/core/own_memory.h"
#include "common/jit/records.h"
#include "common/vm/hotspot/hotspot_code.h"
#include "convert/read/jit/perf_map.h"
#include "convert/read/perf/perf_order.h"
#include "convert/space/code.h"

static const uint8_t machine_code[64] = {0x90, 0xc3};

static void put_load(struct buffer *file, uint64_t time, const char *name)
{
	static const struct line_row rows[] = {{0, 10, false, "a.src"}, {8, 11, false, "b.src"}};
	jitdump_put_load(file, time,
	                 &(struct code_load){machine_code, sizeof(machine_code), name, rows, ARRAY_SIZE(rows),
	                                     FRAME_POINTER},
	                 time);
}

static size_t count_loads(const struct buffer *file, size_t size, bool *warned)
{
	CLEANUP(jitdump_close) struct jitdump dump;
	CLEANUP(warnings_free) struct warnings warnings = {0};
	write_file("jit-1.dump", file->data, size);
	struct error *error = jitdump_open(&dump, "jit-1.dump");
	assert_int_equal(error != NULL, size < JITDUMP_HEADER_SIZE);
	if (!error)
		jitdump_index(&dump, &warnings);
	error_free(error);
	*warned = intern_count(&warnings.texts);
	return dump.entries.count;
}

TEST(every_prefix_of_a_dump_gives_its_whole_loads)
{
	CLEANUP(buffer_free) struct buffer file = {0};
	jitdump_put_header(&file, 1, getpid());
	put_load(&file, 2, "first");
	size_t after_first = file.size;
	put_load(&file, 3, "second");
	for (size_t size = 0; size <= file.size; size++) {
		bool warned;
		assert_int_equal(count_loads(&file, size, &warned),
		                 (size >= after_first) + (size == file.size));
		if (size == after_first || size == after_first + 1)
			assert_int_equal(warned, size != after_first);
	}
}

TEST(a_load_is_read_back_with_its_code_and_rows)
{
	CLEANUP(buffer_free) struct buffer file = {0}, storage = {0};
	CLEANUP(warnings_free) struct warnings warnings = {0};
	uint32_t next_id = 0;
	jitdump_put_header(&file, 1, getpid());
	put_load(&file, 2, "only");
	write_file("jit-1.dump", file.data, file.size);
	struct code_source *source = code_source_open("jit-1.dump", false, &next_id, &warnings);
	const struct code *code = code_slot_code(code_source_slot(source, 0));
	assert_string_equal(code->name, "only");
	assert_memory_equal(code->bytes, machine_code, sizeof(machine_code));

	struct record record;
	struct jitdump_rows rows;
	assert_true(code_read_record(code, code->entry->lines_offset, &storage, &record) &&
	            jitdump_parse_rows(&record, &rows));
	assert_int_equal(jitdump_rows_next(&rows)->line, 10);
	assert_string_equal(jitdump_rows_next(&rows)->file, "b.src");
	assert_int_equal(jitdump_rows_next(&rows)->address, code->address + code->size);
	assert_null(jitdump_rows_next(&rows));
	code_source_free(source);
}

TEST(a_reused_handle_names_the_method_of_its_time)
{
	CLEANUP(buffer_free) struct buffer file = {0};
	CLEANUP(warnings_free) struct warnings warnings = {0};
	CLEANUP(journal_close) struct journal journal;
	journal_put_header(&file, 1, getpid(), JOURNAL_RUNTIME_JVM);
	journal_put_method(&file, 10, &(struct method_entry){1, 0x500, 0x1000, 16, "old", "()", ""});
	record_end(&file, record_begin(&file, 9999, 15));
	journal_put_method(&file, 20, &(struct method_entry){2, 0x500, 0x2000, 16, "new", "()", ""});
	write_file("jit-1.journal", file.data, file.size);
	assert_null(journal_open(&journal, "jit-1.journal"));
	journal_index(&journal, &warnings);
	assert_string_equal(journal_running_method(&journal, 0x500, 0, 5)->name, "old");
	assert_string_equal(journal_running_method(&journal, 0x500, 0, 19)->name, "old");
	assert_string_equal(journal_running_method(&journal, 0x500, 0, 20)->name, "new");
	assert_null(journal_running_method(&journal, 0x500, 0x1004, 25));
	assert_int_equal(intern_count(&warnings.texts), 0);
}

TEST(a_perf_map_is_read_however_it_was_saved)
{
	static const char text[] = "\xef\xbb\xbf"
				   "0x1A0 0X10 with  blanks \r\n\r\n  1b0\t20\ttabbed\nrubbish\n"
				   "200 8 JS:~two\nlines /p.js:1:1\n300 0 empty\n400 8 half";
	CLEANUP(perf_map_free) struct perf_map map;
	write_file("perf-1.map", text, strlen(text));
	assert_null(perf_map_read(&map, "perf-1.map"));
	static const struct perf_map_entry expected[] = {{0x1a0, 0x10, "with  blanks"},
	                                                 {0x1b0, 0x20, "tabbed"},
	                                                 {0x200, 8, "JS:~two\nlines /p.js:1:1"},
	                                                 {0x300, 0, "empty"},
	                                                 {0x400, 8, "half", .may_be_cut = true}};
	assert_int_equal(map.entries.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		assert_int_equal(map.entries.items[i].address, expected[i].address);
		assert_int_equal(map.entries.items[i].size, expected[i].size);
		assert_string_equal(map.entries.items[i].name, expected[i].name);
		assert_int_equal(map.entries.items[i].may_be_cut, expected[i].may_be_cut);
	}
	assert_int_equal(map.skipped.count, 1);
}

TEST(records_of_overlapping_rounds_come_out_in_order_and_intact)
{
	enum { ROUNDS = 50, PER_ROUND = 40, ROUND_SPAN = 100 };
	CLEANUP(perf_order_free) struct perf_order order = {0};
	uint64_t seed = 4, last = 0, count = 0;
	for (uint64_t round = 0; round <= ROUNDS; round++) {
		for (int i = 0; round < ROUNDS && i < PER_ROUND; i++) {
			uint64_t time = 1 + round * ROUND_SPAN + next_random(&seed) % (ROUND_SPAN * 3 / 2);
			perf_order_push(&order, &(struct perf_record){.bytes = (uint8_t *)&time,
			                                              .size = sizeof(time),
			                                              .time = time});
		}
		perf_order_end_round(&order, round == ROUNDS);
		for (struct perf_record record; perf_order_pop(&order, &record);
		     last = record.time, count++) {
			assert_true(record.time >= last);
			assert_memory_equal(record.bytes, &record.time, sizeof(record.time));
		}
	}
	assert_int_equal(count, ROUNDS * PER_ROUND);
}

static void keep_blob(void *kept, const struct hotspot_blob *blob)
{
	*(struct hotspot_blob *)kept = *blob;
}

TEST(an_overwritten_frame_size_does_not_overflow)
{
	static const enum hotspot_field fields[] = {
		HOTSPOT_SPACE_LOW, HOTSPOT_SPACE_HIGH,       HOTSPOT_BLOCK_LENGTH,   HOTSPOT_BLOCK_IS_USED,
		HOTSPOT_BLOB_SIZE, HOTSPOT_BLOB_CODE_OFFSET, HOTSPOT_BLOB_FRAME_SIZE};
	/* One array is the heap, its only block and that block's blob. */
	uint64_t words[] = {(uintptr_t)words, (uintptr_t)words + 56, 56, true, 56, 8, INT64_MAX / 2};
	struct hotspot_layout layout = {0};
	struct hotspot_blob blob = {0};
	layout.fields[HOTSPOT_CODE_HEAP] = (struct hotspot_place){(uintptr_t)words, sizeof(*words), true};
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		layout.fields[fields[i]] = (struct hotspot_place){i * sizeof(*words), sizeof(*words), true};
	hotspot_each_blob(&(struct hotspot){&layout, &direct_memory}, keep_blob, &blob);
	assert_int_equal(blob.address, (uintptr_t)words);
	assert_true(blob.frame_size < 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_overwritten_frame_size_does_not_overflow),
		IN_SCRATCH_FOLDER(every_prefix_of_a_dump_gives_its_whole_loads),
		IN_SCRATCH_FOLDER(a_load_is_read_back_with_its_code_and_rows),
		IN_SCRATCH_FOLDER(a_reused_handle_names_the_method_of_its_time),
		IN_SCRATCH_FOLDER(a_perf_map_is_read_however_it_was_saved),
		cmocka_unit_test(records_of_overlapping_rounds_come_out_in_order_and_intact),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
