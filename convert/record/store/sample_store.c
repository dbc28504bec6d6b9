#include "convert/record/store/sample_store.h"

#include "convert/record/store/backlog.h"
#include "convert/record/store/expiry.h"
#include "convert/record/store/live_unwinder.h"
#include "convert/record/store/made_records.h"
#include "convert/record/store/part_start.h"
#include "convert/record/store/parts.h"
#include "convert/record/store/reclaim.h"
#include "convert/record/store/stack_file.h"

/* By then the samplers have handed over the records of a time, and the agents' own timers have fired. */
#define USUAL_WAIT (200 * MILLISECOND)
/* The rings are not drained while we unwind, and an ordinary user's hold only a few samples. */
#define LONGEST_TURN (10 * MILLISECOND)

/* Beyond this, records wait for nothing. */
enum { LARGEST_BACKLOG = 256 << 20 };

struct sample_store {
	struct data_file *data; /* a failure to write any of the files is noted here */
	struct backlog backlog;
	struct perf_translator translator;
	struct live_unwinder unwinder;
	struct kept_code kept;
	struct stack_file stacks;
	struct int_map awaited; /* by process: one more than the time from which its agent has yet to write */
	uint64_t horizon;       /* the time of the latest record that was written */
	uint64_t now;           /* of the present round; UINT64_MAX in the last */
	uint64_t end_of_turn;
	bool is_behind; /* the latest round has left samples that were ready */
	struct buffer record;
	struct parts parts;
	struct int_map waiting_stacks; /* for the next part */
	struct reclaimer reclaimer;
	struct expiry expiry;
};

static void start_files(struct sample_store *store, const struct folder *folder)
{
	struct data_file *data = store->data;
	store->kept.folder = folder;
	stack_file_start(&store->stacks, folder_create_file(folder, STACKS_FILE), data->stacks_id,
	                 &store->kept);
	stack_file_flush(&store->stacks, false);
	data->failure = data->failure ?: store->stacks.writer.failure;
	data_file_start(data, folder_create_file(folder, "perf.data"));
}

struct sample_store *sample_store_open(struct data_file *data, const struct folder *folder,
                                       const struct folder *agents_folder, uint64_t kept_time)
{
	struct sample_store *store = xcalloc(1, sizeof(*store));
	*store = (struct sample_store){data, .translator.header = &data->header,
	                               .kept.agents_folder = agents_folder, .parts = {folder, kept_time},
	                               .reclaimer = {&store->unwinder, &store->kept}};
	live_unwinder_init(&store->unwinder, folder, agents_folder, &data->header.provenance);
	if (kept_time)
		parts_begin_next(&store->parts, clock_now());
	start_files(store, kept_time ? &store->parts.current : folder);
	return store;
}

void sample_store_add(struct sample_store *store, const uint8_t *records, size_t size)
{
	for (size_t done = 0; done < size;) {
		struct perf_record record = data_file_identify(store->data, (const void *)(records + done));
		backlog_add(&store->backlog,
		            (struct waiting_record){record.time, xmemdup(record.bytes, record.size)});
		done += record.size;
	}
}

void sample_store_take_sample(struct sample_store *store, struct buffer *bytes)
{
	struct perf_event_header *taken = xreallocarray(bytes->data, bytes->size, 1);
	struct perf_record record = data_file_identify(store->data, taken);
	backlog_add(&store->backlog, (struct waiting_record){record.time, taken});
	*bytes = (struct buffer){0};
	if (record.size < PERF_RECORD_SIZE_LIMIT / 2)
		return;
	const struct raw_sample *sample = &perf_translate(&store->translator, &record)->sample;
	if (sample->architecture && sample->stack_is_full)
		deep_stacks_note_sample(&store->unwinder.deep, sample, record.time);
}

void sample_store_add_whole_stack(struct sample_store *store, const struct task *task, uint64_t time,
                                  uint64_t sp, const uint8_t *bytes, size_t size)
{
	deep_stacks_add_whole(&store->unwinder.deep, task, time, (struct stack_rest){sp, bytes, size});
}

void sample_store_await_agent(struct sample_store *store, int32_t pid, uint64_t time)
{
	int_map_set(&store->awaited, (uint32_t)pid, time + 1);
}

void sample_store_set_agent(struct sample_store *store, int32_t pid, struct spools *spools)
{
	deep_stacks_set_agent(&store->unwinder.deep, pid, spools);
}

bool sample_store_take_deep_thread(struct sample_store *store, struct task *task)
{
	return deep_stacks_take_thread(&store->unwinder.deep, task);
}

/* Each file is ahead of the one that refers to it, so the recording can be read at any moment. */
static void write_out(struct sample_store *store, bool is_last)
{
	int *failure = &store->data->failure;
	kept_code_flush(&store->kept, &store->unwinder.space.files, is_last);
	*failure = *failure ?: store->kept.failure;
	stack_file_flush(&store->stacks, is_last);
	*failure = *failure ?: store->stacks.writer.failure;
	data_file_end_round(store->data);
}

static void add_to_data(struct sample_store *store, const void *bytes, size_t size)
{
	if (!data_file_has_room(store->data, size))
		write_out(store, false);
	data_file_add(store->data, bytes, size);
}

static void keep_labels(struct sample_store *store, const struct process *process, int32_t tid, uint64_t time,
                        uint64_t pc)
{
	struct code_source *source;
	const struct label_switch *change = thread_names_find_labels(
		&store->unwinder.space.thread_names, process, (struct label_query){tid, time, pc}, &source);
	if (change)
		kept_code_add_journal_record(&store->kept, source, change->offset);
}

static void write_sample(struct sample_store *store, const struct perf_record *record,
                         const struct raw_sample *sample)
{
	struct live_unwinder *unwinder = &store->unwinder;
	struct process *process = space_process(&unwinder->space, sample->pid);
	keep_labels(store, process, sample->tid, record->time,
	            may_have_own_note(sample) ? physical_stack_user_pc(unwinder->result) : 0);
	uint8_t flags = (unwinder->was_unwound ? STORED_WAS_UNWOUND : 0) |
	                (sample->stack_is_full ? STORED_COPY_WAS_FULL : 0);
	stack_file_add(&store->stacks, process, sample->tid, unwinder->result, flags);
	if (store->data->keeps_stacks) {
		add_to_data(store, record->bytes, record->size);
		return;
	}
	store->record.size = 0;
	put_unwound_sample(&store->record, record, &store->translator.fields, &unwinder->machine);
	if (store->record.failed)
		alloc_fail();
	add_to_data(store, store->record.data, store->record.size);
	if (store->parts.kept_time)
		waiting_stacks_note(&store->waiting_stacks, process, sample, &store->record, unwinder->result,
		                    flags);
}

static uint64_t age_of(const struct sample_store *store, uint64_t time)
{
	return store->backlog.size > LARGEST_BACKLOG ? LONGEST_WAIT : store->now - time;
}

static bool awaits_agent(const struct sample_store *store, int32_t pid, uint64_t time)
{
	uint64_t from = int_map_get(&store->awaited, (uint32_t)pid);
	return from && from <= time && age_of(store, time) < LONGEST_WAIT;
}

static bool take_record(void *context, const struct waiting_record *waiting)
{
	struct sample_store *store = context;
	struct perf_record record = data_file_identify(store->data, waiting->bytes);
	const struct source_record *neutral = perf_translate(&store->translator, &record);
	if (neutral->kind == RECORD_SAMPLE) {
		store->is_behind = clock_now() > store->end_of_turn;
		if (store->is_behind || awaits_agent(store, neutral->sample.pid, record.time) ||
		    !live_unwinder_unwind(&store->unwinder, neutral, age_of(store, record.time)))
			return false;
		write_sample(store, &record, &neutral->sample);
	} else if (neutral->kind == RECORD_FORK &&
	           awaits_agent(store, neutral->task.parent_pid, record.time)) {
		return false;
	} else if (neutral->kind != RECORD_MAPPING ||
	           !live_unwinder_knows_mapping(&store->unwinder, &neutral->mapping)) {
		live_unwinder_apply(&store->unwinder, neutral);
		if (neutral->kind == RECORD_EXIT) {
			stack_file_note_exit(&store->stacks, neutral->task.tid);
			waiting_stacks_forget(&store->waiting_stacks, neutral->task.tid);
		}
		add_to_data(store, record.bytes, record.size);
	}
	store->horizon = MAX(store->horizon, record.time);
	return true;
}

/* The files of a retired source are completed at once, since a later record may ask for its name again. */
static void write_until(struct sample_store *store, uint64_t until, bool may_pause)
{
	bool is_last = until == UINT64_MAX;
	live_unwinder_catch_up(&store->unwinder, store->horizon, !is_last);
	kept_code_flush(&store->kept, &store->unwinder.space.files, false);
	store->is_behind = false;
	store->end_of_turn = may_pause ? clock_now() + LONGEST_TURN : UINT64_MAX;
	backlog_drain(&store->backlog, until, take_record, store);
	write_out(store, is_last);
}

/* Records of the ended ones may still wait. */
static void forget_ended_tasks(struct sample_store *store)
{
	CLEANUP(int_map_free) struct int_map waiting = {0};
	vector_each (held, &store->backlog.records) {
		struct perf_record record = data_file_identify(store->data, held->bytes);
		struct task task = record_writer(&record);
		int_map_set(&waiting, (uint32_t)task.pid, true);
		int_map_set(&waiting, (uint32_t)task.tid, true);
	}
	live_unwinder_forget_ended(&store->unwinder, &waiting);
}

static void expire_files(struct sample_store *store)
{
	vector_each (held, &store->backlog.records) {
		struct perf_record record = data_file_identify(store->data, held->bytes);
		struct mapped_region mapping;
		if (record.type == PERF_RECORD_MMAP2 && perf_parse_mapping(&record, &mapping))
			expiry_note_mapping(&store->expiry, &store->parts, &mapping);
	}
	expiry_end_part(&store->expiry, &store->parts, &store->unwinder.space);
}

static void begin_next_part(struct sample_store *store, bool has_files)
{
	struct space *space = &store->unwinder.space;
	write_out(store, true);
	data_file_finish(store->data, RUN_PART);
	stack_file_close(&store->stacks);
	expire_files(store);
	reclaim(&store->reclaimer, &store->waiting_stacks, store->horizon, has_files);
	parts_begin_next(&store->parts, store->now - USUAL_WAIT);
	start_files(store, &store->parts.current);
	store->record.size = 0;
	put_part_start(&store->record, space, store->parts.folder->path);
	if (store->record.failed)
		alloc_fail();
	for (size_t done = 0, size; done < store->record.size; done += size) {
		size = ((const struct perf_event_header *)(store->record.data + done))->size;
		add_to_data(store, store->record.data + done, size);
	}
	int_map_each (struct waiting_stack, waiting, &store->waiting_stacks) {
		struct process *process = space_process(space, waiting->pid);
		keep_labels(store, process, waiting->tid, store->horizon, 0);
		stack_file_add(&store->stacks, process, waiting->tid, &waiting->stack, waiting->flags);
		add_to_data(store, waiting->record.data, waiting->record.size);
	}
	write_out(store, false);
}

bool sample_store_end_round(struct sample_store *store, bool has_files)
{
	store->now = clock_now();
	bool is_pressing = store->backlog.size > LARGEST_BACKLOG;
	bool ends_part = parts_is_due(&store->parts, store->now - USUAL_WAIT);
	if (ends_part)
		forget_ended_tasks(store);
	write_until(store,
	            store->now - (is_pressing ? 0
	                          : has_files ? USUAL_WAIT
	                                      : LONGEST_WAIT),
	            !ends_part && !is_pressing);
	if (ends_part)
		begin_next_part(store, has_files);
	return ends_part;
}

bool sample_store_is_behind(const struct sample_store *store)
{
	return store->is_behind;
}

bool sample_store_end_pass(struct sample_store *store)
{
	int_map_free(&store->awaited);
	return deep_stacks_update(&store->unwinder.deep, store->horizon);
}

bool sample_store_has_deleted_parts(const struct sample_store *store)
{
	return store->parts.number > store->parts.ended.count + 1;
}

void sample_store_finish(struct sample_store *store, enum run_extent extent)
{
	store->now = UINT64_MAX;
	deep_stacks_update(&store->unwinder.deep, store->horizon);
	write_until(store, UINT64_MAX, false);
	data_file_finish(store->data, store->parts.number > 1 ? RUN_PART : extent);
}

void sample_store_close(struct sample_store *store)
{
	if (!store)
		return;
	stack_file_close(&store->stacks);
	kept_code_free(&store->kept);
	live_unwinder_free(&store->unwinder);
	perf_translator_free(&store->translator);
	backlog_free(&store->backlog);
	int_map_free(&store->awaited);
	buffer_free(&store->record);
	reclaimer_free(&store->reclaimer);
	expiry_free(&store->expiry);
	parts_free(&store->parts);
	waiting_stacks_free(&store->waiting_stacks);
	free(store);
}
