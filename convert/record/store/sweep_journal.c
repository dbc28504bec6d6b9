/* One pass over the journal marks the old records that stay, and the index is then made anew from those. A
 * method stays if code that stays has it, if its bytecode is still where it was put, or if the agent may name
 * it without describing it again. */
#include "convert/read/source/script.h"
#include "convert/record/store/compaction.h"
#include "convert/record/store/sweep.h"

/* An agent's threads may be in the middle of a record while it forgets. */
#define FORGETTING_TIME SECOND

/* The V8 agent remembers no more scripts than this. */
enum { MOST_IDLE_SCRIPTS = 1 << 14 };

struct placed_method {
	uint64_t id, time, offset;
	uint64_t handle, bytecode, size;
	uint64_t placed_at; /* the offset of the record that gave it that handle */
};

struct listed_script {
	uint64_t offset, name_hash;
};

struct marking {
	const struct sweep *sweep;
	struct journal *journal;
	struct compaction compaction; /* its end is 0 until the pass comes to the young records */
	struct int_map loads;         /* the indexes of the dump's */
	VECTOR(struct placed_method) methods;
	struct int_map by_handle;                 /* to a place in `methods`, counting from 1 */
	struct range_map bytecodes;               /* owners are the same numbers */
	struct int_map moved_later;               /* handles, by young records */
	struct int_map handles;                   /* by the offset of a method whose bytecode is alive */
	struct int_map thread_names, stack_bases; /* to an offset, by thread and by address */
	VECTOR(struct listed_script) scripts;
	bool trusts_sizes; /* the census has found some method's bytecode, so it knows this VM's layout */
};

static void keep_method(struct marking *marking, uint64_t id, uint64_t time)
{
	struct method_records records = journal_method_records(marking->journal, id, time);
	compaction_keep(&marking->compaction, records.method);
	compaction_keep(&marking->compaction, records.script);
}

static bool is_forgotten(const struct marking *marking, const struct record *record)
{
	return !marking->compaction.end && record->time + FORGETTING_TIME < marking->sweep->forgot_at;
}

/* Where a method does not say where its bytecode is, that lies behind its handle if the VM has a bias. */
static void place_method(struct marking *marking, uint64_t number, uint64_t handle, uint64_t offset)
{
	struct placed_method *method = &marking->methods.items[number - 1];
	uint64_t bias = vm_fact(&marking->journal->description, JOURNAL_FACT_BYTECODE_BIAS);
	method->handle = handle;
	method->placed_at = offset;
	method->bytecode = bias ? handle + bias : method->bytecode;
	int_map_set(&marking->by_handle, handle, number);
	if (method->bytecode)
		range_map_replace(&marking->bytecodes,
		                  (struct range){method->bytecode, range_end(method->bytecode, method->size),
		                                 (void *)(uintptr_t)number});
}

static bool has_its_bytecode(const struct marking *marking, uint64_t number)
{
	const struct placed_method *method = &marking->methods.items[number - 1];
	const struct range *range = range_map_find(&marking->bytecodes, method->bytecode);
	const struct census *census = marking->sweep->census;
	return (!method->bytecode || !method->size || (range && (uintptr_t)range->owner == number)) &&
	       !census_lacks_address(census, method->handle, method->placed_at) &&
	       !(marking->trusts_sizes &&
	         census_lacks_bytecode(census, method->handle, method->size, method->placed_at));
}

static void mark_method(struct marking *marking, const struct record *record)
{
	struct cursor body = record->body;
	struct placed_method method = {cursor_u64(&body), record->time, record->offset};
	uint64_t handle = cursor_u64(&body);
	method.bytecode = cursor_u64(&body);
	method.size = cursor_uleb(&body);
	if (!is_forgotten(marking, record)) {
		compaction_keep(&marking->compaction, record->offset);
		keep_method(marking, method.id, record->time);
	}
	if (!handle || marking->compaction.end)
		return;
	vector_push(&marking->methods, method);
	place_method(marking, marking->methods.count, handle, record->offset);
}

static void play_handle_move(struct marking *marking, const struct record *record)
{
	struct cursor body = record->body;
	uint64_t from = cursor_u64(&body), to = cursor_u64(&body);
	uint64_t number = int_map_get(&marking->by_handle, from);
	if (marking->compaction.end) {
		int_map_set(&marking->moved_later, from, true);
		return;
	}
	int_map_set(&marking->by_handle, from, 0);
	int_map_set(&marking->by_handle, to, 0);
	if (number)
		place_method(marking, number, to, record->offset);
}

static void mark_placed_methods(struct marking *marking)
{
	vector_each (method, &marking->methods)
		marking->trusts_sizes |= method->size && census_has_bytecode(marking->sweep->census,
		                                                             method->handle, method->size);
	for (uint64_t number = 1; number <= marking->methods.count; number++) {
		const struct placed_method *method = &marking->methods.items[number - 1];
		if (int_map_get(&marking->by_handle, method->handle) != number)
			continue;
		if (!int_map_get(&marking->moved_later, method->handle) && !has_its_bytecode(marking, number))
			continue;
		int_map_set(&marking->handles, method->offset, method->handle);
		compaction_keep(&marking->compaction, method->offset);
		keep_method(marking, method->id, method->time);
	}
}

/* The old moves go, so each method that stays gets the handle that it has now, or none. */
static void amend_handle(void *context, const struct record *record, uint8_t *body)
{
	const struct marking *marking = context;
	uint64_t handle = int_map_get(&marking->handles, record->offset);
	if (record->kind == JOURNAL_METHOD && cursor_left(&record->body) >= 2 * sizeof(handle))
		memcpy(body + sizeof(uint64_t), &handle, sizeof(handle));
}

static void mark_code(struct marking *marking, const struct record *record)
{
	struct cursor body = record->body;
	if (!marking->compaction.end && !int_map_get(&marking->loads, cursor_u64(&body)))
		return;
	struct code_facts *facts = journal_parse_code(record);
	compaction_keep(&marking->compaction, record->offset);
	if (!facts)
		return;
	uint64_t latest = facts->method_id;
	keep_method(marking, latest, record->time);
	vector_each (scope, &facts->scopes)
		if (scope->method_id != latest)
			keep_method(marking, latest = scope->method_id, record->time);
	code_facts_free(facts);
}

/* V8 flushes idle bytecode, and may compile a script's functions again much later. They then need its record
 * only if it leads to a file or a source map. */
static void list_script(struct marking *marking, const struct record *record)
{
	struct script *script = script_parse(record);
	if (script && (*script->name == '/' || *script->text))
		vector_push(&marking->scripts,
		            (struct listed_script){record->offset,
		                                   hash_bytes(script->name, strlen(script->name), 0)});
	script_free(script);
}

static void mark_latest_scripts(struct marking *marking)
{
	CLEANUP(int_map_free) struct int_map names = {0};
	for (size_t i = marking->scripts.count; i-- && names.count < MOST_IDLE_SCRIPTS;) {
		const struct listed_script *script = &marking->scripts.items[i];
		if (!int_map_get(&names, script->name_hash))
			compaction_keep(&marking->compaction, script->offset);
		int_map_set(&names, script->name_hash, true);
	}
}

static bool is_switch_in_force(const struct marking *marking, const struct record *record)
{
	struct cursor body = record->body;
	int32_t tid = (int32_t)cursor_u32(&body);
	const struct label_switch *change =
		label_index_find(&marking->journal->labels, (struct label_query){tid, record->time});
	return change && change->offset == record->offset &&
	       (tid == JOURNAL_EVERY_THREAD ||
	        !census_lacks_thread(marking->sweep->census, tid, record->offset));
}

static void note_thread_name(struct marking *marking, const struct record *record)
{
	struct cursor body = record->body;
	uint32_t tid = cursor_u32(&body);
	bool has_ended = census_lacks_thread(marking->sweep->census, (int32_t)tid, record->offset);
	int_map_set(&marking->thread_names, tid, has_ended ? 0 : record->offset);
}

static bool is_new_base(struct marking *marking, const struct record *record)
{
	struct cursor body = record->body;
	uint64_t address = cursor_u64(&body);
	bool is_new = !int_map_get(&marking->stack_bases, address);
	int_map_set(&marking->stack_bases, address, true);
	return is_new;
}

/* Returns true if the record stays, whatever the later ones say. */
static bool judge_old_record(struct marking *marking, const struct record *record)
{
	switch (record->kind) {
	case JOURNAL_SCRIPT:
		list_script(marking, record);
		return false;
	case JOURNAL_THREAD_NAME:
		note_thread_name(marking, record);
		return false;
	case JOURNAL_STACK_FRAMES:
		return !is_forgotten(marking, record);
	case JOURNAL_STACK_BASE:
		return is_new_base(marking, record);
	case JOURNAL_LABEL_SWITCH:
		return is_switch_in_force(marking, record);
	case JOURNAL_SAMPLE_LABELS:
		return false;
	default:
		return !journal_kind_is_for_unwinding(record->kind) &&
		       !journal_kind_is_about_object(record->kind);
	}
}

/* The first record stays where it is, since the agent notes its end there. */
static void mark_records(struct marking *marking)
{
	struct compaction *compaction = &marking->compaction;
	struct framed_file framed = marking->journal->framed;
	AUTO_CLOSE int fd = file_duplicate(&framed.file);
	struct record_scan scan = {&framed, window_over_file(fd, framed.header_size, framed.scanned)};
	for (struct record record; record_scan_next(&scan, &record);) {
		if (!compaction->start)
			compaction->start = record.offset + record.size;
		else if (!compaction->end && record.offset >= framed.hole_end &&
		         record.time >= marking->sweep->time)
			compaction->end = record.offset;
		if (record.kind == JOURNAL_METHOD)
			mark_method(marking, &record);
		else if (record.kind == JOURNAL_HANDLE_MOVE)
			play_handle_move(marking, &record);
		else if (record.kind == JOURNAL_CODE)
			mark_code(marking, &record);
		else if (!compaction->end && judge_old_record(marking, &record))
			compaction_keep(compaction, record.offset);
	}
	compaction->end = compaction->end ?: scan.window.offset;
	window_free(&scan.window);
}

static void mark(struct marking *marking)
{
	vector_each (entry, marking->sweep->source->timeline)
		int_map_set(&marking->loads, entry->index, true);
	mark_records(marking);
	mark_placed_methods(marking);
	mark_latest_scripts(marking);
	for (size_t i = 0; i < marking->thread_names.capacity; i++)
		compaction_keep(&marking->compaction, marking->thread_names.entries[i].value);
}

static void marking_free(struct marking *marking)
{
	compaction_free(&marking->compaction);
	int_map_free(&marking->loads);
	vector_free(&marking->methods);
	int_map_free(&marking->by_handle);
	range_map_free(&marking->bytecodes);
	int_map_free(&marking->moved_later);
	int_map_free(&marking->handles);
	int_map_free(&marking->thread_names);
	int_map_free(&marking->stack_bases);
	vector_free(&marking->scripts);
}

/* Only the agent's own process plays unloads. */
static void drop_played_unloads(const struct sweep *sweep)
{
	typeof(sweep->source->journal->unloads) *unloads = &sweep->source->journal->unloads;
	vector_each (feed, &sweep->process->feeds) {
		if (feed->source != sweep->source || !feed->next_unload)
			continue;
		unloads->count -= feed->next_unload;
		memmove(unloads->items, unloads->items + feed->next_unload,
		        unloads->count * sizeof(*unloads->items));
		feed->next_unload = 0;
	}
}

struct held_method {
	struct physical_frame *frame;
	uint64_t id, time;
};

bool sweep_journal(const struct sweep *sweep)
{
	struct journal *journal = sweep->source->journal;
	struct marking marking = {sweep, journal, {.amend = amend_handle, .context = &marking}};
	VECTOR(struct held_method) held = {0};
	vector_each (frame, sweep->held) {
		const struct method *method = (*frame)->method;
		uint64_t time;
		if (!method || !journal_method_time(journal, method, &time))
			continue;
		vector_push(&held, (struct held_method){*frame, method->id, time});
		keep_method(&marking, method->id, time);
	}
	mark(&marking);
	bool is_written = marking.compaction.start && compaction_run(&marking.compaction, &journal->framed);
	marking_free(&marking);
	if (is_written) {
		drop_played_unloads(sweep);
		journal_index_anew(journal, sweep->source->warnings);
		vector_each (method, &held)
			method->frame->method = journal_method(journal, method->id, method->time);
	}
	vector_free(&held);
	return is_written;
}
