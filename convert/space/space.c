#include "convert/space/space.h"

#include "common/base/text.h"
#include "convert/read/mapping_names.h"

void space_init(struct space *space, const struct origin *origin)
{
	*space = (struct space){.origin = origin, .files.origin = origin, .cache = place_cache_new()};
}

static void release_process(void *process)
{
	process_free(process);
}

void space_free(struct space *space)
{
	int_map_free_pointers(&space->processes, release_process);
	vector_each (module, &space->modules)
		module_free(*module);
	vector_free(&space->modules);
	int_map_free(&space->thread_names);
	intern_free(&space->names);
	intern_free(&space->module_keys);
	intern_free(&space->mappings);
	jit_files_free(&space->files);
	free(space->kernel_reference_symbol);
	free(space->cache);
}

static struct process *find_process(const struct space *space, int32_t pid)
{
	return int_map_get_pointer(&space->processes, (uint32_t)pid);
}

static void replace_process(struct space *space, int32_t pid, struct process *process)
{
	process_free(find_process(space, pid));
	int_map_set_pointer(&space->processes, (uint32_t)pid, process);
}

struct process *space_process(struct space *space, int32_t pid)
{
	struct process *process = find_process(space, pid);
	if (!process)
		replace_process(space, pid, process = process_new(pid, 0, &space->files, space->cache));
	return process;
}

uint32_t space_thread_name(const struct space *space, int32_t pid, int32_t tid)
{
	return int_map_get(&space->thread_names, (uint32_t)tid)
	               ?: int_map_get(&space->thread_names, (uint32_t)pid);
}

struct module *space_module(struct space *space, const struct perf_mapping *mapping)
{
	CLEANUP(buffer_free) struct buffer key = {0};
	buffer_put_string(&key, mapping->path);
	buffer_put_u64(&key, mapping->inode);
	buffer_put_u32(&key, mapping->major << 20 | mapping->minor);
	buffer_put_u32(&key, mapping->generation);
	buffer_put(&key, mapping->build_id.bytes, mapping->build_id.size);
	uint32_t id = intern(&space->module_keys, key.data, key.size) - 1;
	if (id == space->modules.count)
		vector_push(&space->modules, module_new(id, mapping, space->origin));
	return space->modules.items[id];
}

static void note_kernel(struct space *space, const struct perf_mapping *mapping)
{
	const char *symbol = text_after(mapping->path, KERNEL_MAPPING);
	if (!symbol || space->kernel_reference_symbol)
		return;
	space->kernel_reference_symbol = xstrdup(symbol);
	space->kernel_reference_address = mapping->file_offset;
	space->kernel_build_id = mapping->build_id.size
	                                 ? mapping->build_id
	                                 : perf_header_build_id(space->origin->header, KERNEL_MAPPING);
}

void space_map(struct space *space, struct process *process, const struct perf_mapping *event, uint64_t time)
{
	struct mapping mapping;
	memset(&mapping, 0, sizeof(mapping)); /* its padding is part of the key */
	mapping.start = event->start;
	mapping.shared = event->shared;
	mapping.may_hold_jit_code = is_anonymous(event->path) || is_scratch_file(event->path);
	if (!is_anonymous(event->path)) {
		mapping.module = space_module(space, event);
		mapping.file_offset = event->file_offset;
		mapping.time = mapping.may_hold_jit_code ? 0 : time;
	}
	uint32_t id = intern(&space->mappings, &mapping, sizeof(mapping));
	process_map(process, (struct mapping *)intern_key(&space->mappings, id).bytes, event->size);
}

static void apply_mapping(struct space *space, const struct perf_record *record,
                          const struct perf_mapping *event)
{
	if (perf_record_mode(record) == PERF_RECORD_MISC_KERNEL) {
		note_kernel(space, event);
		return;
	}
	struct process *process = space_process(space, event->pid);
	if (is_dump_marker(event->path)) {
		process_note_marker(process, event->path, record->time);
		return;
	}
	if (event->executable)
		space_map(space, process, event, record->time);
}

static void cancel_exit(struct space *space, int32_t tid)
{
	for (size_t i = 0; i < EXITED_TASKS_KEPT; i++)
		if (space->exited[i].tid == tid)
			space->exited[i] = (struct exited_task){0};
}

static void apply_fork(struct space *space, const struct perf_record *record, const struct perf_task *task)
{
	/* perf invents forks for the tasks that ran before it did. Their mappings follow. */
	bool invented = !record->time || (record->misc & PERF_RECORD_MISC_FORK_EXEC);
	cancel_exit(space, task->tid);
	if (!invented)
		int_map_set(&space->thread_names, (uint32_t)task->tid,
		            space_thread_name(space, task->parent_pid, task->parent_tid));
	if (task->pid != task->parent_pid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC) &&
	    (!invented || !find_process(space, task->pid)))
		replace_process(
			space, task->pid,
			process_fork(space_process(space, task->parent_pid), task->pid, record->time));
	space_process(space, task->pid)->threads += task->tid != task->pid;
}

static void apply_name(struct space *space, const struct perf_record *record, const struct perf_task *task)
{
	int_map_set(&space->thread_names, (uint32_t)task->tid, intern_string(&space->names, task->name));
	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	cancel_exit(space, task->tid);
	replace_process(space, task->pid, process_new(task->pid, record->time, &space->files, space->cache));
}

static void apply_exit(struct space *space, const struct perf_task *task)
{
	struct process *process = find_process(space, task->pid);
	if (process && process->threads && task->tid != task->pid)
		process->threads--;
	struct exited_task *oldest = &space->exited[space->exit_count++ % EXITED_TASKS_KEPT];
	if (oldest->tid) {
		int_map_set(&space->thread_names, (uint32_t)oldest->tid, 0);
		process = oldest->tid == oldest->pid ? find_process(space, oldest->pid) : NULL;
		if (process && !process->threads)
			replace_process(space, oldest->pid, NULL);
	}
	*oldest = (struct exited_task){task->pid, task->tid};
}

void space_apply(struct space *space, const struct perf_record *record)
{
	struct perf_mapping mapping;
	struct perf_task task;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (perf_parse_mapping(record, &mapping))
			apply_mapping(space, record, &mapping);
		break;
	case PERF_RECORD_FORK:
		if (perf_parse_task(record, &task))
			apply_fork(space, record, &task);
		break;
	case PERF_RECORD_COMM:
		if (perf_parse_task(record, &task))
			apply_name(space, record, &task);
		break;
	case PERF_RECORD_EXIT:
		if (perf_parse_task(record, &task))
			apply_exit(space, &task);
		break;
	default:
		break;
	}
}
