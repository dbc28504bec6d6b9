#include "agent/v8/recorder.h"

#include <pthread.h>

#include "agent/core/writer.h"
#include "agent/v8/host.h"
#include "agent/v8/load_indexes.h"
#include "agent/v8/public_lines.h"
#include "agent/v8/scripts.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/vm/v8/v8_tiers.h"

enum { ORIGIN_PREFIX_MATCHED = 64, LARGEST_GAP_BETWEEN_BUILTINS = 1 << 16 };

/* One event's worth of work. The buffers are kept from one to the next. */
static struct workspace {
	const struct v8_host *host;
	const struct v8_event *event;
	uint64_t function; /* 0 if the heap must not be read, or the code is no script's */
	struct v8_script script;
	struct buffer name, origin, file, rows, table, records;
	struct code_map map;
	uint64_t builtins_start, builtins_end; /* the run of builtins that was reported last */
} shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool has_failed(const struct workspace *work)
{
	return work->name.failed || work->origin.failed || work->file.failed || work->rows.failed ||
	       work->table.failed || work->records.failed;
}

static char *last_match(char *text, const char *wanted, size_t length)
{
	char *last = NULL;
	for (char *at = text; (at = strchr(at, *wanted)); at++)
		last = strncmp(at, wanted, length) ? last : at;
	return last;
}

/* Cuts " SCRIPT:LINE:COLUMN" off a name, and returns the script's part. Only its start is matched, since V8
 * cuts long names short. Where the heap cannot tell what the script is called, it starts at the last likely
 * blank. */
static const char *cut_off_origin(struct workspace *work, char *name)
{
	work->origin.size = 0;
	buffer_put_u8(&work->origin, ' ');
	if (work->function)
		v8_put_script_origin(&work->host->vm, &work->script, &work->origin);
	char *blank = work->function && !work->origin.failed
	                      ? last_match(name, buffer_string(&work->origin),
	                                   MIN(work->origin.size, ORIGIN_PREFIX_MATCHED))
	                      : last_match(name, " /", 2);
	blank = blank ?: strrchr(name, ' ');
	if (!blank)
		return "";
	*blank++ = '\0';
	char *colon;
	for (int numbers = 0;
	     numbers < 2 && (colon = strrchr(blank, ':')) && !colon[1 + strspn(colon + 1, "0123456789")];
	     numbers++)
		*colon = '\0';
	return blank;
}

static void read_bytecode_rows(struct workspace *work, struct method_entry *entry)
{
	const struct v8 *vm = &work->host->vm;
	uint64_t bytecode = v8_bytecode_at(vm, (uintptr_t)work->event->start);
	struct v8_location start =
		v8_put_bytecode_rows(vm, bytecode, &work->script, &work->rows, &work->table);
	entry->start_line = start.line;
	entry->start_column = start.column;
}

static void record_bytecode(struct workspace *work)
{
	const struct v8_event *event = work->event;
	const char *name = strchr(buffer_string(&work->name), ':');
	if (!name++ || !event->function)
		return;
	v8_take_tier_mark(&name);
	struct method_entry entry = {.name = name,
	                             .signature = "",
	                             .file = cut_off_origin(work, (char *)name),
	                             .bytecode_size = event->size};
	if (work->host->bytecode_data > 0)
		entry.handle = (uintptr_t)event->start - work->host->bytecode_data + V8_POINTER_TAG;
	if (work->function) {
		v8_put_script_name(&work->host->vm, &work->script, &work->file);
		entry.id = function_id(&work->host->vm, event->isolate, work->function, &work->script);
		entry.file = buffer_string(&work->file);
		read_bytecode_rows(work, &entry);
	} else {
		public_lines_take(work->host, event, entry.file, &work->rows);
	}
	entry.rows = BUFFER_ITEMS(work->rows, struct line_row);
	entry.row_count = BUFFER_COUNT(work->rows, struct line_row);
	work->records.failed |= has_failed(work); /* half a table would give wrong lines */
	journal_put_method(&work->records, clock_now(), &entry);
	writer_journal(&work->records);
}

static void map_function(struct workspace *work, enum v8_tier tier, struct code_load *load)
{
	const struct v8 *vm = &work->host->vm;
	load->method = function_id(vm, work->event->isolate, work->function, &work->script);
	/* Only a compiler's own output is sure to lie in a heap object, with a header before it. */
	uint64_t code = tier == V8_IGNITION ? 0 : v8_code_at(vm, (uintptr_t)load->start);
	if (!code)
		return;
	struct compiled_function compiled = {
		work->function, code, (uintptr_t)load->start, HOST_MACHINE == EM_X86_64 ? load->start : NULL,
		load->size,     tier};
	/* A recorder takes the lines from the journal. */
	code_map_reset(&work->map, vm, work->event->isolate, !writer_is_for_recorder());
	if (map_compiled_function(&work->map, &compiled))
		code_load_use_tables(load, &work->map.rows, &work->map.scopes, &work->map.ranges);
	else
		work->records.failed = true;
}

static void use_public_lines(struct workspace *work, struct code_load *load)
{
	buffer_put_text(&work->file, load->name);
	public_lines_take(work->host, work->event, cut_off_origin(work, (char *)buffer_string(&work->file)),
	                  &work->rows);
	load->rows = BUFFER_ITEMS(work->rows, struct line_row);
	load->row_count = BUFFER_COUNT(work->rows, struct line_row);
}

/* A replay also reports a builtin once for each asm.js or WebAssembly function that it runs, under that
 * name. */
static bool repeats_builtin(struct workspace *work)
{
	uint64_t start = (uintptr_t)work->event->start;
	if (text_after(buffer_string(&work->name), "Builtin:")) {
		if (start - work->builtins_end > LARGEST_GAP_BETWEEN_BUILTINS)
			work->builtins_start = start;
		work->builtins_end = start + work->event->size;
	}
	return work->event->function && start >= work->builtins_start && start < work->builtins_end;
}

static void record_machine_code(struct workspace *work)
{
	const struct v8_event *event = work->event;
	struct code_load load =
		code_load_of(event->start, event->size, buffer_string(&work->name), JOURNAL_CODE_STUB);
	const char *mark = strchr(load.name, ':');
	if (event->function && mark++) {
		enum v8_tier tier = v8_take_tier_mark(&mark);
		/* Machine code for an interpreted function is its own copy of the interpreter's
		 * trampoline. */
		load.role = tier == V8_IGNITION ? JOURNAL_CODE_INTERPRETER : JOURNAL_CODE_METHOD;
		load.frame_style = FRAME_POINTER;
		if (work->function)
			map_function(work, tier, &load);
		else
			use_public_lines(work, &load);
	} else if (text_after(load.name, "Builtin:InterpreterEntryTrampoline")) {
		load.role = JOURNAL_CODE_INTERPRETER;
	}
	work->records.failed |= has_failed(work);
	uint64_t index = writer_load(&load, &work->records);
	load_indexes_set((uintptr_t)load.start,
	                 load.range_count && work->map.lacks_lines ? UNKNOWN_LOAD_INDEX : index);
}

/* A failed buffer stays so, and the agent may be started again. */
static void free_buffers(struct workspace *work)
{
	BUFFERS_FREE(&work->name, &work->origin, &work->file, &work->rows, &work->table, &work->records);
	code_map_free(&work->map);
}

static void record_addition(const struct v8_host *host, const struct v8_event *event)
{
	struct workspace *work = &shared;
	pthread_mutex_lock(&lock);
	work->host = host;
	work->event = event;
	work->function = host->vm.version && event->function &&
	                                 v8_function_script(&host->vm, *event->function, &work->script)
	                         ? *event->function
	                         : 0;
	if (work->function)
		scripts_journal_once(&host->vm, event->isolate, &work->script);
	work->name.size = work->file.size = work->rows.size = 0;
	buffer_put(&work->name, event->name.text, event->name.length);
	buffer_put_u8(&work->name, 0);
	/* A failed buffer makes the writer stop and say why. */
	if (work->name.failed)
		writer_journal(&work->name);
	else if (event->code_type == V8_EVENT_BYTECODE)
		record_bytecode(work);
	else if (!repeats_builtin(work))
		record_machine_code(work);
	if (has_failed(work))
		free_buffers(work);
	pthread_mutex_unlock(&lock);
}

static void record_move(const struct v8_host *host, const struct v8_event *event)
{
	uint64_t from = (uintptr_t)event->start, to = (uintptr_t)event->new_start;
	if (event->code_type != V8_EVENT_BYTECODE) {
		load_indexes_set(to, load_indexes_get(from));
		writer_move(from, to, event->size, load_indexes_get(to));
	} else if (host->bytecode_data > 0) {
		CLEANUP(buffer_free) struct buffer record = {0};
		uint64_t to_handle = host->bytecode_data - V8_POINTER_TAG;
		journal_put_handle_move(&record, clock_now(), from - to_handle, to - to_handle);
		writer_journal(&record);
	}
}

void record_v8_event(const struct v8_host *host, const struct v8_event *event)
{
	if (event->type >= V8_LINE && !host->vm.version)
		public_lines_note(event);
	else if (event->type == V8_CODE_ADDED && event->size && writer_is_active())
		record_addition(host, event);
	else if (event->type == V8_CODE_MOVED && writer_is_active())
		record_move(host, event);
}
