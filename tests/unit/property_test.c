/* Seeded random cases: what the agents write is read back, and lookups agree with a naive model. */
#include <unistd.h>

#include "common/arch/host.h"
#include "tests/unit/unit.h"

#include "common/jit/records.h"
#include "convert/read/source/script_text.h"
#include "convert/space/space.h"

enum { SEEDS = 40, RECORDS = 30, MOST_ITEMS = 12, TEXT_SIZE = 40 };
enum { PID = 5000000, BASE = 0x10000, SPAN = 256, STEPS = 300 };

static uint8_t machine_code[SPAN];

/* Of any width, so that each length of a variable-length number occurs. */
static uint64_t any_number(uint64_t *seed)
{
	uint64_t bits = next_random(seed) << 33 ^ next_random(seed) << 8 ^ next_random(seed);
	return bits >> next_random(seed) % 64;
}

static const char *any_text(uint64_t *seed, char text[TEXT_SIZE])
{
	size_t length = next_random(seed) % TEXT_SIZE;
	for (size_t i = 0; i < length; i++)
		text[i] = (char)(1 + next_random(seed) % 254);
	text[length] = '\0';
	return text;
}

struct made_up {
	char texts[5][TEXT_SIZE];
	struct line_row rows[MOST_ITEMS];
	struct inline_scope scopes[MOST_ITEMS];
	struct scope_range ranges[MOST_ITEMS];
	struct method_entry method;
	struct code_load load;
};

static void make_up(uint64_t *seed, uint64_t id, struct made_up *made)
{
	size_t count = next_random(seed) % MOST_ITEMS;
	for (uint32_t i = 0; i < count; i++) {
		made->rows[i] = (struct line_row){i * 3, any_number(seed), i % 2, made->texts[i % 3],
		                                  any_number(seed)};
		made->scopes[i] =
			(struct inline_scope){next_random(seed) % (i + 1), (int32_t)any_number(seed),
		                              any_number(seed), any_number(seed), any_number(seed)};
		made->ranges[i] = (struct scope_range){i * 9ULL + next_random(seed) % 9,
		                                       1 + next_random(seed) % count, next_random(seed) % 2};
	}
	made->method = (struct method_entry){id,
	                                     any_number(seed),
	                                     any_number(seed),
	                                     any_number(seed),
	                                     any_text(seed, made->texts[0]),
	                                     any_text(seed, made->texts[1]),
	                                     any_text(seed, made->texts[2]),
	                                     any_number(seed),
	                                     any_number(seed),
	                                     made->rows,
	                                     count};
	made->load = (struct code_load){machine_code + next_random(seed) % 64,
	                                64 + next_random(seed) % 128,
	                                any_text(seed, made->texts[3]),
	                                made->rows,
	                                count,
	                                next_random(seed) % 2 ? FRAME_POINTER : FRAME_UNKNOWN,
	                                .role = next_random(seed) % 4,
	                                any_text(seed, made->texts[4]),
	                                any_number(seed),
	                                (int64_t)any_number(seed),
	                                -1,
	                                (int64_t)any_number(seed),
	                                (int64_t)~any_number(seed),
	                                made->scopes,
	                                count,
	                                made->ranges,
	                                count};
}

static void assert_same_method(const struct method *read, const struct method_entry *written)
{
	assert_string_equal(read->name, written->name);
	assert_string_equal(read->signature, written->signature);
	assert_string_equal(read->file, written->file);
	assert_true(read->handle == written->handle && read->bytecode_start == written->bytecode_start &&
	            read->bytecode_size == written->bytecode_size);
	assert_true(read->start_line == written->start_line && read->start_column == written->start_column);
	assert_int_equal(read->rows.count, written->row_count);
	for (size_t i = 0; i < written->row_count; i++) {
		struct method_row row = method_row_at(read, written->rows[i].offset + 2);
		assert_true(row.line == written->rows[i].line && row.column == written->rows[i].column);
	}
}

static void assert_same_facts(const struct code_facts *read, const struct code_load *written)
{
	assert_string_equal(read->tier, written->tier);
	assert_true(read->role == written->role && read->method_id == written->method);
	assert_true(read->frame_size == written->frame_size &&
	            read->frame_complete == written->frame_complete);
	assert_true(read->original_pc_slot == written->original_pc_slot &&
	            read->stubs_offset == written->stubs_offset);
	assert_true(read->scopes.count == written->scope_count && read->ends.count == written->range_count);
	for (size_t i = 0; i < written->scope_count; i++) {
		const struct scope_range *range = &read->ends.items[i], *wanted = &written->ranges[i];
		assert_memory_equal(&read->scopes.items[i], &written->scopes[i], sizeof(struct inline_scope));
		assert_true(range->end == wanted->end && range->scope == wanted->scope &&
		            range->approximate == wanted->approximate);
	}
}

static void assert_same_load(const struct code *read, const struct code_load *written)
{
	CLEANUP(buffer_free) struct buffer storage = {0};
	struct record record;
	struct jitdump_rows rows;
	assert_string_equal(read->name, written->name);
	assert_true(read->address == (uintptr_t)written->start && read->size == written->size);
	assert_memory_equal(read->bytes, written->start, written->size);
	assert_int_equal(!read->entry->unwinding_offset, written->frame_style == FRAME_UNKNOWN);
	bool has_rows = code_read_record(read, read->entry->lines_offset, &storage, &record) &&
	                jitdump_parse_rows(&record, &rows);
	assert_int_equal(has_rows, written->row_count > 0);
	for (size_t i = 0; has_rows && i < written->row_count; i++) {
		const struct jitdump_row *row = jitdump_rows_next(&rows);
		assert_true(row->address - read->address == written->rows[i].offset &&
		            row->line == written->rows[i].line);
		assert_string_equal(row->file, written->rows[i].file);
	}
}

struct file_pair {
	struct buffer dump, journal;
};

static struct file_pair start_files(void)
{
	struct file_pair files = {0};
	jitdump_put_header(&files.dump, 1, getpid());
	journal_put_header(&files.journal, 1, getpid(), JOURNAL_RUNTIME_OTHER);
	return files;
}

static void finish_files(struct file_pair *files)
{
	write_file("jit-5000000.dump", files->dump.data, files->dump.size);
	write_file("jit-5000000.journal", files->journal.data, files->journal.size);
	buffer_free(&files->dump);
	buffer_free(&files->journal);
}

TEST(what_the_writer_writes_the_reader_reads)
{
	static struct made_up made[RECORDS];
	for (uint64_t first_seed = 0; first_seed < SEEDS; first_seed++) {
		uint64_t seed = first_seed;
		struct file_pair files = start_files();
		for (size_t i = 0; i < SPAN; i++)
			machine_code[i] = next_random(&seed) % 3 ? next_random(&seed) : 0;
		for (size_t i = 0; i < RECORDS; i++) {
			make_up(&seed, i, &made[i]);
			journal_put_method(&files.journal, i, &made[i].method);
			journal_put_code(&files.journal, i, &made[i].load, i);
			jitdump_put_load(&files.dump, i, &made[i].load, i);
		}
		finish_files(&files);
		CLEANUP(warnings_free) struct warnings warnings = {0};
		struct code_source *source =
			code_source_open("jit-5000000.dump", false, &(uint32_t){0}, &warnings);
		assert_int_equal(source->entry_count, RECORDS);
		for (size_t i = 0; i < RECORDS; i++) {
			const struct code *code = code_slot_code(code_source_slot(source, i));
			assert_same_load(code, &made[i].load);
			assert_same_facts(code->facts, &made[i].load);
			assert_same_method(code_method(code, i), &made[i].method);
		}
		assert_int_equal(intern_count(&warnings.texts), 0);
		code_source_free(source);
	}
}

/* The model has each byte's owner after each step. A piece is one place of one load. */
struct piece {
	uint32_t load, step, start, size; /* all 0 for none */
};

static void remove_pieces(struct piece *bytes, uint32_t start, uint32_t size)
{
	for (size_t i = 0; i < SPAN; i++)
		if (bytes[i].start < start + size && start < bytes[i].start + bytes[i].size)
			bytes[i] = (struct piece){0};
}

static void take_step(uint64_t *seed, uint32_t step, struct piece *bytes, struct file_pair *files)
{
	uint32_t choice = next_random(seed) % 4, start = next_random(seed) % (SPAN - 32);
	struct piece old = bytes[next_random(seed) % SPAN],
		     new = {step, step, start, 1 + next_random(seed) % 32};
	if (choice == 0 && old.size) {
		journal_put_unload(&files->journal, step * 10ULL, BASE + old.start);
		remove_pieces(bytes, old.start, 1);
		return;
	}
	if (choice == 1 && old.size) {
		new = (struct piece){old.load, step, start, old.size};
		jitdump_put_move(&files->dump, step * 10ULL, BASE + old.start, BASE + start, old.size,
		                 old.load);
	} else {
		size_t address_at = files->dump.size + JITDUMP_RECORD_HEADER_SIZE + 2 * sizeof(uint32_t);
		jitdump_put_load(&files->dump, step * 10ULL,
		                 &(struct code_load){machine_code, new.size, "code"}, step);
		buffer_patch(&files->dump, address_at, (uint64_t[]){BASE + start, BASE + start},
		             2 * sizeof(uint64_t));
	}
	remove_pieces(bytes, start, new.size);
	for (size_t i = start; i < start + new.size; i++)
		bytes[i] = new;
}

/* Where the model has no code, a load that is yet to come may be offered, but only as approximate. */
static void assert_agrees(struct process *process, const struct piece *bytes)
{
	for (uint32_t i = 0; i < SPAN; i++) {
		struct place place = process_locate(process, BASE + i);
		assert_int_equal(place.code && !place.approximate ? place.code->entry->index : 0,
		                 bytes[i].load);
		assert_true(!bytes[i].load || place.offset == i - bytes[i].start);
	}
}

static void replay_beside_model(uint64_t *seed, struct piece (*model)[SPAN])
{
	CLEANUP(warnings_free) struct warnings warnings = {0};
	CLEANUP(provenance_free) struct provenance provenance = {0};
	struct origin origin = {&(struct search_options){.symfs = NULL}, ".", &provenance, &warnings};
	CLEANUP(space_free) struct space space;
	space_init(&space, &origin);
	struct process *parent = space_process(&space, PID), *child = NULL;
	uint32_t forked_at = 0;
	process_note_marker(parent, "/nonexistent/jit-5000000.dump", 1);
	for (uint32_t step = 0; step < STEPS; step += next_random(seed) % 4) {
		process_advance(parent, step * 10ULL + 1 + next_random(seed) % 9);
		assert_agrees(parent, model[step]);
		if (next_random(seed) % 16 == 0) {
			process_free(child);
			child = process_fork(parent, PID + 1, parent->time);
			forked_at = step;
		}
		if (child) {
			process_advance(child, parent->time);
			assert_agrees(child, model[forked_at]);
		}
	}
	process_free(child);
}

TEST(lookups_by_address_and_time_agree_with_a_naive_model)
{
	static struct piece model[STEPS][SPAN];
	for (uint64_t first_seed = 0; first_seed < SEEDS / 4; first_seed++) {
		uint64_t seed = first_seed;
		struct file_pair files = start_files();
		for (uint32_t step = 1; step < STEPS; step++) {
			memcpy(model[step], model[step - 1], sizeof(model[step]));
			take_step(&seed, step, model[step], &files);
		}
		finish_files(&files);
		replay_beside_model(&seed, model);
	}
}

TEST(a_scripts_positions_agree_with_counting_from_its_start)
{
	static const struct {
		const char *bytes;
		uint32_t units; /* 0 for a line's end */
	} characters[] = {{"a", 1}, {"\xc3\xa9", 1}, {"\xe5\x80\xa4", 1}, {"\xf0\x9f\x98\x80", 2}, {"\n"},
	                  {"\r\n"}, {"\rx"},         {"\xe2\x80\xa8"}};
	enum { LENGTH = 5000, IN_LINE = 4 };
	static struct script_mark expected[LENGTH];
	struct buffer text = {0};
	uint64_t seed = 1, position = 0;
	for (size_t i = 0; i < LENGTH; i++) {
		size_t choice =
			next_random(&seed) % (next_random(&seed) % 100 ? IN_LINE : ARRAY_SIZE(characters));
		expected[i] = (struct script_mark){position, text.size};
		buffer_put_text(&text, characters[choice].bytes);
		position = choice < IN_LINE ? position + characters[choice].units
		                            : (position | UINT32_MAX) + 1 + (text.data[text.size - 1] == 'x');
	}
	CLEANUP(script_text_free) struct script_text script = {(char *)buffer_string(&text), text.size};
	script_text_index(&script);
	for (size_t i = 0; i < LENGTH; i++)
		assert_ptr_equal(script_text_at(&script, expected[i].position),
		                 script.bytes + expected[i].offset);
	assert_string_equal(script_text_at(&script, UINT32_MAX), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH_FOLDER(what_the_writer_writes_the_reader_reads),
		IN_SCRATCH_FOLDER(lookups_by_address_and_time_agree_with_a_naive_model),
		cmocka_unit_test(a_scripts_positions_agree_with_counting_from_its_start),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
