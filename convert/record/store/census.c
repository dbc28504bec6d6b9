#include "convert/record/store/census.h"

#include "common/vm/memory.h"
#include "convert/read/proc.h"

static void count_threads(struct census *census, int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	bool has_own_ids = proc_is_in_other_namespace(pid, "pid");
	struct proc_status status;
	vector_each (tid, &threads)
		int_map_set(
			&census->threads,
			(uint32_t)(has_own_ids && proc_read_status(*tid, &status) ? status.own_pid : *tid),
			true);
}

static bool read_process(void *pid, uint64_t address, void *target, size_t size)
{
	return proc_copy_memory(*(int32_t *)pid, address, target, size) == size;
}

static void measure_bytecode(struct census *census, int32_t pid, const struct code_source *source)
{
	const struct runtime *runtime = runtime_table[source->runtime];
	const struct int_map *handles = &source->journal->by_handle.runs;
	const struct memory memory = {read_process, &pid};
	uint32_t size;
	for (size_t i = 0; runtime->read_bytecode_size && i < handles->capacity; i++)
		if (handles->entries[i].value &&
		    runtime->read_bytecode_size(&memory, handles->entries[i].key, &size))
			int_map_set(&census->bytecode_sizes, handles->entries[i].key, size + 1ULL);
}

struct census *census_take(const struct process *process, const struct code_source *source)
{
	struct census *census = xcalloc(1, sizeof(*census));
	CLEANUP(proc_mappings_free) struct proc_mappings mappings = proc_mappings(process->pid);
	vector_each (mapping, &mappings)
		if (mapping->writable || mapping->executable)
			range_map_overlay(
				&census->memory,
				(struct range){mapping->start, mapping->start + mapping->size, census});
	range_map_copy(&census->live_code, &process->live_code);
	count_threads(census, process->pid);
	measure_bytecode(census, process->pid, source);
	census->journal_size = source->journal->framed.scanned;
	census->time = clock_now();
	return census;
}

static bool is_unmapped(const struct census *census, uint64_t address)
{
	return census->memory.blocks.count && !range_map_find(&census->memory, address);
}

bool census_lacks_address(const struct census *census, uint64_t address, uint64_t offset)
{
	return offset < census->journal_size && is_unmapped(census, address);
}

bool census_has_bytecode(const struct census *census, uint64_t handle, uint64_t size)
{
	return int_map_get(&census->bytecode_sizes, handle) == size + 1;
}

bool census_lacks_bytecode(const struct census *census, uint64_t handle, uint64_t size, uint64_t offset)
{
	return offset < census->journal_size && size && int_map_get(&census->bytecode_sizes, handle) &&
	       !census_has_bytecode(census, handle, size);
}

bool census_lacks_thread(const struct census *census, int32_t tid, uint64_t offset)
{
	return offset < census->journal_size && census->threads.count &&
	       !int_map_get(&census->threads, (uint32_t)tid);
}

bool census_lacks_code(const struct census *census, const struct range *code)
{
	const struct range *then = range_map_find(&census->live_code, code->start);
	return then && then->owner == code->owner && is_unmapped(census, code->start);
}

void census_free(void *pointer)
{
	struct census *census = pointer;
	if (!census)
		return;
	range_map_free(&census->memory);
	range_map_free(&census->live_code);
	int_map_free(&census->threads);
	int_map_free(&census->bytecode_sizes);
	free(census);
}
