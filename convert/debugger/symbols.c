#include "convert/debugger/symbols.h"

#include "common/base/sort.h"
#include "convert/backtrace/backtrace.h"

struct symbol symbol_at(struct process *process, uint64_t address)
{
	struct place place = process_locate(process, address);
	if (!place.code)
		return place.mapped && !place.module ? (struct symbol){address, 1, .is_one_place = true}
		                                     : (struct symbol){0};
	uint64_t entry = vm_reader_entry(process->vm, place.code);
	return (struct symbol){entry, place.code->address + place.code->size - entry};
}

/* The first of its frames that has a line: C functions come before it, and callers after. */
static uint32_t running_frame(const struct inspection *inspection, const struct backtrace *backtrace,
                              size_t *next, size_t depth)
{
	for (; *next < backtrace->frames.count && backtrace->frames.items[*next].depth <= depth; ++*next) {
		const struct backtrace_frame *frame = &backtrace->frames.items[*next];
		if (frame->depth == depth && frame_table_get(&inspection->symbolizer.table, frame->id)->line)
			return frame->id;
	}
	return 0;
}

static void describe_place(struct symbol *symbol, const struct register_states *states, size_t depth)
{
	if (depth + 1 == states->count)
		return;
	const struct registers *own = &states->items[depth], *caller = own + 1;
	symbol->frame_size = registers_get(caller, REGISTER_SP) - registers_get(own, REGISTER_SP);
	symbol->saves_frame_pointer = registers_get(caller, REGISTER_FP) != registers_get(own, REGISTER_FP);
}

static void add_from_stack(struct symbols *symbols, struct inspection *inspection,
                           const struct stopped_thread *thread)
{
	const struct vm_reader *vm = inspection->process->vm;
	CLEANUP(backtrace_free) struct backtrace backtrace = backtrace_of_thread(inspection, thread);
	backtrace_name(inspection, &backtrace, true);
	for (size_t depth = 0, next = 0; depth < backtrace.states.count; depth++) {
		struct symbol symbol =
			symbol_at(inspection->process,
		                  registers_get(&backtrace.states.items[depth], REGISTER_PC) - !!depth);
		/* The debugger has the symbols of the VM's own file. */
		if (!symbol.size || (vm && vm->file.bias <= symbol.start && symbol.start < vm->file.data_end))
			continue;
		if (symbol.is_one_place) {
			/* A debugger looks a caller up both at its return address and before it. */
			symbol.size += !!depth;
			symbol.frame = running_frame(inspection, &backtrace, &next, depth);
			describe_place(&symbol, &backtrace.states, depth);
			const struct frame_table *table = &inspection->symbolizer.table;
			const char *name =
				symbol.frame ? frame_name(table, frame_table_get(table, symbol.frame)) : "";
			symbol.identity = hash_bytes(name, strlen(name), symbol.frame_size);
		}
		vector_push(symbols, symbol);
	}
}

static void add_listed(void *symbols, uint64_t start, uint64_t size, uint64_t identity)
{
	vector_push((struct symbols *)symbols, (struct symbol){start, size, identity});
}

struct symbols symbols_list(struct inspection *inspection)
{
	struct symbols all = {0}, on_stacks = {0};
	struct vm_reader *vm = inspection->process->vm;
	/* The walks go first, since some code is named only by way of a frame. */
	vector_each (thread, &inspection->snapshot.threads)
		add_from_stack(&on_stacks, inspection, thread);
	if (vm)
		vm->ops->each_code(vm, add_listed, &all);
	vector_each (symbol, &on_stacks)
		vector_push(&all, *symbol);
	vector_free(&on_stacks);
	vector_sort_by(&all, start);
	size_t kept = 0;
	vector_each (symbol, &all)
		if (!kept || symbol->start - all.items[kept - 1].start >= all.items[kept - 1].size)
			all.items[kept++] = *symbol;
	all.count = kept;
	return all;
}
