#include "convert/backtrace/inspection.h"

#include "convert/backtrace/mapped_files.h"
#include "convert/read/snapshot/core.h"
#include "convert/read/snapshot/live.h"

/* What lies further up a stack changes seldom, and is read afterwards. */
enum { LARGEST_STACK_COPY = 8 << 20 };

void inspection_open_readers(struct inspection *inspection)
{
	struct process *process = inspection->process;
	process->vm = vm_reader_open(&inspection->memory, &inspection->warnings);
	for (enum runtime_id id = 0; !inspection->side && id < RUNTIME_COUNT; id++) {
		const struct side_stack_kind *kind = runtime_table[id]->side_stack;
		if (!kind || !kind->open_reader)
			continue;
		inspection->side = kind->open_reader(&inspection->memory, &inspection->warnings);
		/* A reader finds its VM by symbols, which is surer than the name of a file. */
		process_set_has_runtime(process, id, inspection->side);
	}
}

void inspection_close_readers(struct inspection *inspection)
{
	if (inspection->side)
		inspection->side->ops->close(inspection->side);
	inspection->side = NULL;
	if (inspection->process) {
		vm_reader_free(inspection->process->vm);
		inspection->process->vm = NULL;
	}
}

void inspection_describe_threads(struct inspection *inspection)
{
	struct vm_reader *vm = inspection->process->vm;
	if (vm && vm->ops->describe_threads)
		vm->ops->describe_threads(vm, &inspection->notes);
	if (inspection->side)
		inspection->side->ops->describe_threads(inspection->side, &inspection->notes);
	thread_notes_find_deadlocks(&inspection->notes);
}

struct error *inspection_open(struct inspection *inspection, const char *core, int32_t pid, const char *symfs)
{
	*inspection = (struct inspection){.search.symfs = symfs, .folder = path_folder(core ?: "/")};
	inspection->origin = (struct origin){&inspection->search, inspection->folder, &inspection->provenance,
	                                     &inspection->warnings};
	space_init(&inspection->space, &inspection->origin);
	symbolizer_init(&inspection->symbolizer, &inspection->space,
	                (struct symbol_needs){true, DETAIL_DEBUG_FILES});
	snapshot_memory_init(&inspection->memory, &inspection->snapshot);

	struct error *error = core ? core_open(&inspection->snapshot, core, &inspection->warnings)
	                           : live_open(&inspection->snapshot, pid);
	if (error)
		return error;
	/* A core's pid may be another process's by now. */
	inspection->process = space_process(&inspection->space, core ? -1 : inspection->snapshot.pid);
	inspection->process->is_snapshot = true;
	map_snapshot_files(&inspection->space, inspection->process, &inspection->memory);
	inspection_open_readers(inspection);
	if (core)
		inspection_describe_threads(inspection);
	return NULL;
}

static void copy_stacks(void *context)
{
	struct inspection *inspection = context;
	struct vm_reader *vm = inspection->process->vm;
	snapshot_memory_refresh(&inspection->memory);
	vector_each (thread, &inspection->snapshot.threads) {
		uint64_t sp = registers_get(&thread->registers, REGISTER_SP);
		const struct mapped_region *stack =
			thread->registers.known ? snapshot_mapping(&inspection->snapshot, sp) : NULL;
		if (!stack)
			continue;
		uint64_t start = MAX(sp - inspection->snapshot.architecture->red_zone, stack->start),
			 end = MIN(start + LARGEST_STACK_COPY, stack->start + stack->size);
		snapshot_memory_hold(&inspection->memory, start, end - start);
		if (vm && vm->ops->hold)
			vm->ops->hold(vm, start, end);
	}
	if (inspection->side)
		inspection->side->ops->hold(inspection->side);
	inspection_describe_threads(inspection);
}

struct error *inspection_pause(struct inspection *inspection)
{
	/* The search is slow, so it is done before the process is stopped. */
	if (inspection->side)
		inspection->side->ops->list_contexts(inspection->side);
	struct error *error =
		live_pause(&inspection->snapshot, copy_stacks, inspection, &inspection->paused_for);
	if (error)
		return error;
	map_snapshot_files(&inspection->space, inspection->process, &inspection->memory);
	vector_each (thread, &inspection->snapshot.threads)
		if (!thread->registers.known)
			warnings_add(
				&inspection->warnings,
				"thread %d has no stack: it has ended, is in an uninterruptible wait, or is not %s code",
				thread->tid, inspection->snapshot.architecture->name);
	return NULL;
}

void inspection_update_mappings(struct inspection *inspection)
{
	live_read_mappings(&inspection->snapshot);
	map_snapshot_files(&inspection->space, inspection->process, &inspection->memory);
	inspection->memory.has_missed_mapping = false;
}

void inspection_close(struct inspection *inspection)
{
	symbolizer_free(&inspection->symbolizer);
	interleaver_free(&inspection->interleaver);
	walk_cache_free(&inspection->walk_cache);
	thread_notes_free(&inspection->notes);
	inspection_close_readers(inspection);
	snapshot_memory_free(&inspection->memory);
	space_free(&inspection->space);
	provenance_free(&inspection->provenance);
	snapshot_free(&inspection->snapshot);
	warnings_free(&inspection->warnings);
	free(inspection->folder);
}
