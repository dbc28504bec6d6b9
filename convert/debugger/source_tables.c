#include "convert/debugger/source_tables.h"

#include "convert/write/escape.h"

/* Far deeper than any compiler inlines. Damaged tables may claim more. */
enum { DEEPEST_INLINING = 256 };

struct call_site {
	uint32_t caller;             /* an instance's number, or 0 for the function itself */
	uint32_t callee, file, line; /* the first two are strings */
};

/* One inlined call. Its number is its call site's id. */
struct instance {
	uint32_t first_callee, next_sibling;
	VECTOR(struct dwarf_range) ranges;
};

struct tables {
	struct dwarf_lines *lines;
	struct symbolizer *symbolizer;
	const struct architecture *architecture;
	struct intern_table call_sites;
	VECTOR(struct instance) instances;
	VECTOR(uint64_t) changes; /* offsets in the code at which the frames may change */
};

void add_source_row(struct dwarf_lines *lines, const struct frame_table *table, const struct frame *frame,
                    uint64_t address)
{
	AUTO_FREE char *file = escaped(frame_table_text(table, frame->file), TEXT_LINE);
	dwarf_lines_add_row(lines, address, file, frame->line);
}

static uint32_t instance_at(struct tables *tables, struct call_site site)
{
	uint32_t number = intern(&tables->call_sites, &site, sizeof(site));
	if (number == tables->instances.count) {
		vector_push(
			&tables->instances,
			(struct instance){.next_sibling = tables->instances.items[site.caller].first_callee});
		tables->instances.items[site.caller].first_callee = number;
	}
	return number;
}

static void extend_instances(struct tables *tables, struct expansion frames, struct dwarf_range range)
{
	const struct frame_table *table = &tables->symbolizer->table;
	uint32_t number = 0;
	for (size_t i = frames.count - 1; i > 0 && frames.count - i < DEEPEST_INLINING; i--) {
		const struct frame *caller = frame_table_get(table, frames.frames[i]),
				   *callee = frame_table_get(table, frames.frames[i - 1]);
		number = instance_at(tables,
		                     (struct call_site){number, callee->name, caller->file, caller->line});
		struct instance *instance = &tables->instances.items[number];
		if (instance->ranges.count && vector_last(&instance->ranges)->end == range.start)
			vector_last(&instance->ranges)->end = range.end;
		else
			vector_push(&instance->ranges, range);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_INLINING */
static void put_callees(struct tables *tables, uint32_t caller)
{
	const struct frame_table *table = &tables->symbolizer->table;
	for (uint32_t number = tables->instances.items[caller].first_callee; number;
	     number = tables->instances.items[number].next_sibling) {
		const struct call_site *site = intern_key(&tables->call_sites, number).bytes;
		const struct instance *instance = &tables->instances.items[number];
		AUTO_FREE char *name = escaped(frame_name(table, &(struct frame){site->callee}), TEXT_LINE),
			       *file = escaped(frame_table_text(table, site->file), TEXT_LINE);
		dwarf_lines_open_inlined(tables->lines, &(struct dwarf_call){name, file, site->line},
		                         instance->ranges.items, instance->ranges.count);
		put_callees(tables, number);
		dwarf_lines_close_inlined(tables->lines);
	}
}

static void note_change(void *tables, uint64_t offset)
{
	vector_push(&((struct tables *)tables)->changes, offset);
}

static struct expansion frames_at(struct tables *tables, struct code *code, uint64_t address)
{
	return symbolize(tables->symbolizer,
	                 &(struct physical_frame){.place = {code, .offset = address - code->address}});
}

/* Debuggers move a function's breakpoint past the frame pointer's setup, and gdb then on to the next row's
 * start, which not every call may reach. Returns where the function's body starts. */
static uint64_t add_entry_rows(struct tables *tables, struct code *code, const struct machine_code *machine)
{
	const struct frame_table *table = &tables->symbolizer->table;
	struct expansion frames = frames_at(tables, code, machine->start);
	const struct frame *function = frame_table_get(table, frames.frames[frames.count - 1]);
	uint64_t stop = machine->start;
	add_source_row(tables->lines, table, function, stop);
	const struct architecture *architecture = tables->architecture;
	if (architecture->find_frame_setup(machine, stop, stop + 1)) {
		stop += architecture->frame_pointer_save.length;
		stop += architecture->decode(machine, stop).length;
	}
	dwarf_lines_end_prologue(tables->lines, stop);
	return stop + architecture->decode(machine, stop).length;
}

/* An instruction has the frames of its last byte, as a call has those of the address that it returns to. */
static void add_body_rows(struct tables *tables, struct code *code, const struct machine_code *machine,
                          uint64_t at)
{
	const struct frame_table *table = &tables->symbolizer->table;
	struct expansion frames = {0};
	for (size_t next = 0, length; (length = tables->architecture->decode(machine, at).length);
	     at += length) {
		uint64_t last = at + length - 1;
		bool changes = !frames.count;
		for (; next < tables->changes.count && tables->changes.items[next] <= last - code->address;
		     next++)
			changes = true;
		if (changes) {
			frames = frames_at(tables, code, last);
			add_source_row(tables->lines, table, frame_table_get(table, frames.frames[0]), at);
		}
		extend_instances(tables, frames, (struct dwarf_range){at, at + length});
	}
	/* What follows is data, or code that we cannot decode. */
	if (at < machine->start + machine->size)
		dwarf_lines_add_row(tables->lines, at, "", 0);
}

void add_source_tables(struct dwarf_lines *lines, struct symbolizer *symbolizer, struct code *code,
                       const struct architecture *architecture, const struct machine_code *machine)
{
	if (code->facts->role != JOURNAL_CODE_METHOD)
		return;
	struct tables tables = {lines, symbolizer, architecture};
	vector_push(&tables.instances, (struct instance){0});
	jit_each_line_start(&symbolizer->jit, code, &symbolizer->table.strings, note_change, &tables);
	add_body_rows(&tables, code, machine, add_entry_rows(&tables, code, machine));
	put_callees(&tables, 0);
	vector_each (instance, &tables.instances)
		vector_free(&instance->ranges);
	vector_free(&tables.instances);
	vector_free(&tables.changes);
	intern_free(&tables.call_sites);
}
