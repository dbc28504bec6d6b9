#include "agent/ruby/code_loads.h"

#include <string.h>

#include "agent/core/side_stacks/signals.h"
#include "agent/core/writer.h"
#include "agent/ruby/functions.h"
#include "agent/ruby/machine.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"

/* Exits lie apart from the code that is usually run. */
enum { LONGEST_EXIT = 96, NEAREST_EXIT = 256 };

#define LIFE_OF_HANDLER_CHECK MILLISECOND

static uintptr_t region_start = UINTPTR_MAX, region_end;

void code_loads_note_region(const uint8_t *start, size_t size)
{
	region_start = MIN(region_start, (uintptr_t)start);
	region_end = MAX(region_end, (uintptr_t)start + size);
}

/* Asking takes two system calls, and blocks are compiled in bursts. No read here is expected to fault, so the
 * answer may be a moment old. */
static bool catches_faults(void)
{
	static uint64_t valid_until;
	static bool answer;
	uint64_t now = clock_now();
	if (now >= valid_until) {
		answer = signals_catch_faults(NULL);
		valid_until = now + LIFE_OF_HANDLER_CHECK;
	}
	return answer;
}

static struct code_load plain_load(const struct ruby_host *host, const uint8_t *start, size_t size)
{
	bool is_zjit = host->zjit_entry && *host->zjit_entry;
	struct code_load load =
		code_load_of(start, size, is_zjit ? "ZJIT code" : "YJIT code", JOURNAL_CODE_STUB);
	load.tier = is_zjit ? "zjit" : "yjit";
	return load;
}

void code_load_stub(const struct ruby_host *host, const uint8_t *start, size_t size)
{
	struct code_load load = plain_load(host, start, size);
	writer_load(&load, NULL);
}

/* A guard jumps to an exit, whose first constant is the instruction for the interpreter to run again. */
static uint64_t guarded_instruction(const struct cruby *vm, const uint8_t *at, const uint8_t *end)
{
	int64_t distance = machine_branch_distance(at, end);
	uint8_t exit[LONGEST_EXIT];
	uint64_t value = 0;
	uintptr_t target = (uintptr_t)at + distance;
	if (llabs(distance) < NEAREST_EXIT || target < region_start || target + sizeof(exit) > region_end ||
	    !memory_read(vm->memory, target, exit, sizeof(exit)))
		return 0;
	for (size_t i = 0; i < sizeof(exit) && !value; i += HOST_INSTRUCTION_ALIGNMENT)
		value = machine_loaded_constant(exit + i, exit + sizeof(exit));
	return value;
}

/* Before a call, the code saves the pc, which is then past the instruction. */
static void find_rows(const struct cruby *vm, const struct cruby_frame *frame, const struct code_load *load,
                      const char *file, struct buffer *rows)
{
	const uint8_t *start = load->start, *end = start + load->size;
	line_rows_add(rows,
	              (struct line_row){0, cruby_line_at(vm, frame, frame->pc) ?: cruby_first_line(vm, frame),
	                                .file = file});
	for (const uint8_t *at = start + HOST_INSTRUCTION_ALIGNMENT; at < end;
	     at += HOST_INSTRUCTION_ALIGNMENT) {
		uint64_t saved = machine_loaded_constant(at, end);
		uint32_t line =
			cruby_line_at(vm, frame, saved ? saved - 1 : guarded_instruction(vm, at, end));
		if (line)
			line_rows_add(rows, (struct line_row){at - start, line, .file = file});
	}
}

void code_load_fresh(const struct ruby_host *host, const uint8_t *start, size_t size)
{
	CLEANUP(buffer_free) struct buffer text = {0}, rows = {0}, records = {0};
	CLEANUP(ruby_view_close) struct ruby_view view;
	ruby_view_open(&view, host, catches_faults());
	struct cruby_frames frames = cruby_frames_of(&view.vm, ruby_context_at(&view, own_thread_pointer()));
	struct cruby_frame frame;
	struct code_load load = plain_load(host, start, size);
	if (cruby_frames_next(&frames, &frame) && frame.body &&
	    (load.method = function_note(&view.vm, &frame, &text, &records))) {
		load.role = JOURNAL_CODE_METHOD;
		load.name = buffer_string(&text);
		find_rows(&view.vm, &frame, &load, load.name + strlen(load.name) + 1, &rows);
		load.rows = BUFFER_ITEMS(rows, struct line_row);
		load.row_count = BUFFER_COUNT(rows, struct line_row);
	}
	writer_load(&load, &records);
}
