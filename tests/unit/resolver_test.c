/* A resolver that catches up piece by piece, while a dump and a journal grow, gives what the whole files
 * give. */
#include <unistd.h>

#include "tests/unit/unit.h"

#include "common/jit/records.h"
#include "convert/resolve/resolver.h"

/* No real process has this pid. */
enum { PID = INT32_MAX, STEPS = 600, SEEDS = 5 };
enum { PLACES = 12, CODE_SIZE = 16, METHOD_IDS = 7, HANDLES = 9, THREADS = 3, CHAIN_LENGTH = 4 };

#define DUMP "jit-2147483647.dump"
#define JOURNAL "jit-2147483647.journal"

static const uint8_t code_heap[PLACES * CODE_SIZE];
static const struct sampled_event cpu_clock = {"cpu-clock", EVENT_CPU_TIME};

/* The steps are too far apart for a load to be taken for a late report of the step before. */
static uint64_t time_of(size_t step)
{
	return (step + 1) * 10 * SECOND;
}

static uint64_t any_place(uint64_t *seed)
{
	return (uintptr_t)code_heap + next_random(seed) % PLACES * CODE_SIZE;
}

/* A file that an agent writes, and its size after each step. */
struct written_file {
	const char *path;
	struct buffer bytes;
	size_t size_after[STEPS + 1];
};

struct run {
	struct written_file dump, journal;
	struct chain_entry chains[STEPS][CHAIN_LENGTH];
};

static void put_compilation(struct run *run, size_t step, uint64_t *seed)
{
	AUTO_FREE char *name = xformat("function%zu", step);
	uint64_t id = 1 + step % METHOD_IDS, time = time_of(step);
	struct code_load load = code_load_of(code_heap + next_random(seed) % PLACES * CODE_SIZE, CODE_SIZE,
	                                     name, JOURNAL_CODE_METHOD);
	const struct line_row row = {0, step, .file = "file"};
	const struct inline_scope scopes[] = {{0, 0, id, step},
	                                      {1, 0, 1 + next_random(seed) % METHOD_IDS, 1}};
	const struct scope_range range = {CODE_SIZE, 2};
	load.method = id;
	load.rows = &row;
	load.row_count = 1;
	load.scopes = scopes;
	/* As with a real agent, a method is inlined only after its own record. */
	bool inlines = step > METHOD_IDS && step % 2;
	load.scope_count = inlines ? ARRAY_SIZE(scopes) : 0;
	load.ranges = &range;
	load.range_count = inlines;
	journal_put_method(
		&run->journal.bytes, time,
		&(struct method_entry){id, 1 + next_random(seed) % HANDLES, 0, 0, name, "", "file"});
	journal_put_code(&run->journal.bytes, time, &load, step);
	jitdump_put_load(&run->dump.bytes, time, &load, step);
}

static void put_side_stack(struct buffer *journal, size_t step, uint64_t *seed)
{
	size_t start = record_begin(journal, JOURNAL_STACK, time_of(step));
	uint32_t thread = next_random(seed) % THREADS;
	buffer_put_u32(journal, thread);
	buffer_put_u64(journal, 1);                /* the pc */
	buffer_put_u64(journal, THREADS - thread); /* the stack pointer */
	buffer_put_u8(journal, 0);
	buffer_put_u32(journal, 0);
	record_end(journal, start);
}

static void take_step(struct run *run, size_t step, uint64_t *seed)
{
	uint64_t choice = step < 2 * (size_t)METHOD_IDS ? 0 : next_random(seed) % 6, from = any_place(seed);
	uint64_t handle = 1 + next_random(seed) % HANDLES;
	if (choice < 3)
		put_compilation(run, step, seed);
	else if (choice == 3)
		journal_put_unload(&run->journal.bytes, time_of(step), from);
	else if (choice == 4)
		jitdump_put_move(&run->dump.bytes, time_of(step), from, any_place(seed), CODE_SIZE, 0);
	else
		journal_put_handle_move(&run->journal.bytes, time_of(step), handle,
		                        1 + next_random(seed) % HANDLES);
	put_side_stack(&run->journal.bytes, step, seed);
}

/* The files have only their headers at the first step. */
static struct run *make_up_run(uint64_t seed)
{
	struct run *run = xcalloc(1, sizeof(*run));
	run->dump.path = DUMP;
	run->journal.path = JOURNAL;
	jitdump_put_header(&run->dump.bytes, time_of(0), getpid());
	journal_put_header(&run->journal.bytes, time_of(0), getpid(), JOURNAL_RUNTIME_OTHER);
	for (size_t step = 0; step <= STEPS; step++) {
		if (step && step < STEPS)
			take_step(run, step, &seed);
		for (size_t i = 0; step < STEPS && i < CHAIN_LENGTH; i++)
			run->chains[step][i] =
				(struct chain_entry){any_place(&seed) + 2, ADDRESS_USER, i > 0};
		run->dump.size_after[step] = run->dump.bytes.size;
		run->journal.size_after[step] = run->journal.bytes.size;
	}
	return run;
}

static void free_run(struct run **run)
{
	buffer_free(&(*run)->dump.bytes);
	buffer_free(&(*run)->journal.bytes);
	free(*run);
}

/* Writes the file up to a step, and a random part of the next step's records. */
static void write_through(const struct written_file *file, size_t step, uint64_t *seed)
{
	size_t next = file->size_after[step + 1] - file->size_after[step];
	write_file(file->path, file->bytes.data,
	           file->size_after[step] + (next ? next_random(seed) % next : 0));
}

static void write_files_through(const struct run *run, size_t step, uint64_t *seed)
{
	write_through(&run->journal, step, seed);
	write_through(&run->dump, step, seed);
}

/* A resolver with all that it needs, and its samples as text. */
struct bench {
	struct search_options search;
	struct provenance provenance;
	struct warnings warnings;
	struct origin origin;
	struct health health;
	struct resolver resolver;
	struct buffer text;
};

static void bench_init(struct bench *bench)
{
	*bench = (struct bench){.origin = {&bench->search, ".", &bench->provenance, &bench->warnings}};
	resolver_init(&bench->resolver, &bench->origin, &bench->health,
	              (struct resolver_options){.needs.lines = true});
}

static void bench_free(struct bench *bench)
{
	resolver_free(&bench->resolver);
	health_free(&bench->health);
	warnings_free(&bench->warnings);
	provenance_free(&bench->provenance);
	buffer_free(&bench->text);
}

static void print_sample(struct bench *bench, struct sample *sample)
{
	const struct frame_table *table = &bench->resolver.symbolizer.table;
	vector_each (entry, &sample->frames) {
		const struct frame *frame = frame_table_get(table, entry->id);
		AUTO_FREE char *text = xformat("%s:%u %s%s;", frame_name(table, frame), frame->line,
		                               frame_kind_names[frame->kind], frame->approximate ? "?" : "");
		buffer_put_text(&bench->text, text);
	}
	buffer_put_text(&bench->text, frame_table_text(table, sample->thread));
	buffer_put_text(&bench->text, "\n");
}

/* As the recorder does before each round of records. */
static void catch_up(struct bench *bench, bool may_grow)
{
	space_catch_up(&bench->resolver.space, may_grow);
}

static struct source_record sample_at(const struct run *run, size_t step)
{
	return (struct source_record){RECORD_SAMPLE, time_of(step) + 1,
	                              .sample = {&cpu_clock, PID, PID, .has_callchain = true,
	                                         .callchain = run->chains[step],
	                                         .callchain_length = CHAIN_LENGTH}};
}

static const struct source_record start_of_process[] = {
	{RECORD_EXEC, 1, .task = {PID, PID, .name = "program"}},
	{RECORD_MAPPING, 2, .mapping = {PID, 1, 1ULL << 62, .executable = true, .path = "//anon"}},
	{RECORD_MAPPING, 10 * SECOND,
         .mapping = {PID, 1, 1, .executable = true, .path = "/nonexistent/" DUMP}},
};

static void apply_start(struct bench *bench)
{
	for (size_t i = 0; i < ARRAY_SIZE(start_of_process); i++)
		assert_null(resolver_apply(&bench->resolver, &start_of_process[i]));
}

static void apply_sample(struct bench *bench, const struct run *run, size_t step)
{
	struct source_record record = sample_at(run, step);
	print_sample(bench, resolver_apply(&bench->resolver, &record));
}

static void resolve_while_growing(struct bench *bench, const struct run *run, uint64_t seed)
{
	apply_start(bench);
	for (size_t step = 0, applied = 0; step < STEPS; step++) {
		if (step && step < STEPS - 1 && next_random(&seed) % 4)
			continue;
		write_files_through(run, step, &seed);
		catch_up(bench, true);
		while (applied <= step)
			apply_sample(bench, run, applied++);
	}
	catch_up(bench, false);
}

TEST(growing_files_give_the_frames_of_the_whole_files)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		CLEANUP(free_run) struct run *run = make_up_run(seed);
		CLEANUP(bench_free) struct bench growing, whole;
		bench_init(&growing);
		bench_init(&whole);
		resolve_while_growing(&growing, run, seed);
		apply_start(&whole);
		for (size_t step = 0; step < STEPS; step++)
			apply_sample(&whole, run, step);
		assert_string_equal(buffer_string(&growing.text), buffer_string(&whole.text));
		assert_non_null(strstr(buffer_string(&whole.text), " inlined;"));
		assert_non_null(strstr(buffer_string(&whole.text), ";program\n"));
		assert_true(whole.health.named_jit_frames > 2ULL * STEPS);
		assert_int_equal(intern_count(&growing.warnings.texts), 0);
	}
}

static const char *running_name(struct journal *journal, uint64_t handle, uint64_t time)
{
	const struct method *method = journal_running_method(journal, handle, 0, time);
	return method ? method->name : "";
}

static void assert_same_answers(struct journal *growing, struct journal *whole, uint64_t time)
{
	for (uint64_t handle = 1; handle <= HANDLES; handle++)
		assert_string_equal(running_name(growing, handle, time), running_name(whole, handle, time));
	size_t exact = 0;
	for (uint32_t thread = 0; thread < THREADS; thread++) {
		struct stack_query query = {thread, time, 1, THREADS - thread};
		bool is_near, is_near_in_whole;
		assert_int_equal(stack_index_find(&growing->stacks, query, &is_near),
		                 stack_index_find(&whole->stacks, query, &is_near_in_whole));
		assert_int_equal(is_near, is_near_in_whole);
		exact += !is_near;
		query.is_unsignalled = true;
		stack_index_find(&whole->stacks, query, &is_near);
		assert_true(is_near);
	}
	assert_true(exact);
}

TEST(a_journal_indexed_in_pieces_finds_the_same_methods_and_stacks)
{
	uint64_t seed = 1;
	CLEANUP(free_run) struct run *run = make_up_run(seed);
	CLEANUP(warnings_free) struct warnings warnings = {0};
	CLEANUP(journal_close) struct journal growing, whole;
	write_through(&run->journal, 0, &seed);
	assert_null(journal_open(&growing, JOURNAL));
	growing.framed.may_grow = true;
	for (size_t step = 0; step < STEPS; step++) {
		write_through(&run->journal, step, &seed);
		assert_true(file_refresh(&growing.framed.file));
		if (step == STEPS - 1 || next_random(&seed) % 8 == 0)
			journal_index(&growing, &warnings);
	}
	assert_null(journal_open(&whole, JOURNAL));
	journal_index(&whole, &warnings);
	assert_int_equal(growing.stacks.by_sp.count, STEPS - 1);
	for (size_t step = 1; step < STEPS; step++)
		assert_same_answers(&growing, &whole, time_of(step));
	assert_int_equal(intern_count(&warnings.texts), 0);
}

TEST(a_cut_record_is_a_fault_only_once_the_file_has_stopped_growing)
{
	CLEANUP(free_run) struct run *run = make_up_run(0);
	CLEANUP(bench_free) struct bench bench;
	bench_init(&bench);
	write_file(DUMP, run->dump.bytes.data, run->dump.size_after[2] - 1);
	catch_up(&bench, true);
	apply_start(&bench);
	apply_sample(&bench, run, 1);
	catch_up(&bench, true);
	assert_int_equal(intern_count(&bench.warnings.texts), 0);
	catch_up(&bench, false);
	assert_int_equal(intern_count(&bench.warnings.texts), 1);
	assert_non_null(strstr(intern_text(&bench.warnings.texts, 1), "cut short"));
}

static void apply_task(struct bench *bench, enum record_kind kind, uint64_t time, int32_t pid)
{
	resolver_apply(&bench->resolver,
	               &(struct source_record){kind, time, .task = {pid, pid, PID, PID, "other"}});
	catch_up(bench, true);
}

TEST(a_source_retires_with_its_last_process_and_its_code_keeps_its_names)
{
	CLEANUP(free_run) struct run *run = make_up_run(0);
	CLEANUP(bench_free) struct bench bench;
	uint64_t time = time_of(METHOD_IDS) + 1;
	bench_init(&bench);
	write_files_through(run, STEPS - 1, &(uint64_t){0});
	catch_up(&bench, true);
	apply_start(&bench);
	apply_task(&bench, RECORD_FORK, time, PID - 1);
	struct process *process = space_process(&bench.resolver.space, PID);
	struct code *code = NULL;
	for (size_t i = 0; !code && i < PLACES; i++)
		code = process_locate(process, (uintptr_t)code_heap + i * CODE_SIZE).code;
	assert_non_null(code);

	apply_task(&bench, RECORD_EXEC, time + 1, PID);
	assert_false(code->source->is_retired);
	apply_task(&bench, RECORD_EXEC, time + 2, PID - 1);
	assert_true(code->source->is_retired);
	assert_int_equal(code->source->entry_count + code->source->dump->entries.capacity, 0);
	assert_string_equal(code_method(code, code->facts->method_id)->name, code->name);

	/* A process that maps the same file again gets a source of its own. */
	process = space_process(&bench.resolver.space, PID);
	process_note_marker(process, "/nonexistent/" DUMP, time_of(0));
	process_advance(process, time + 3);
	assert_true(process->feeds.count && process->feeds.items->source->entry_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH_FOLDER(growing_files_give_the_frames_of_the_whole_files),
		IN_SCRATCH_FOLDER(a_journal_indexed_in_pieces_finds_the_same_methods_and_stacks),
		IN_SCRATCH_FOLDER(a_cut_record_is_a_fault_only_once_the_file_has_stopped_growing),
		IN_SCRATCH_FOLDER(a_source_retires_with_its_last_process_and_its_code_keeps_its_names),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
