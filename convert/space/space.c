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
	thread_names_free(&space->thread_names);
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

struct module *space_module(struct space *space, const struct mapped_region *mapping)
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

static void note_kernel(struct space *space, const struct mapped_region *mapping)
{
	const char *symbol = text_after(mapping->path, KERNEL_MAPPING);
	if (!symbol || space->kernel_reference_symbol)
		return;
	space->kernel_reference_symbol = xstrdup(symbol);
	space->kernel_reference_address = mapping->file_offset;
	space->kernel_build_id = mapping->build_id.size
	                                 ? mapping->build_id
	                                 : provenance_build_id(space->origin->provenance, KERNEL_MAPPING);
}

void space_map(struct space *space, struct process *process, const struct mapped_region *region,
               uint64_t time)
{
	struct mapping mapping;
	memset(&mapping, 0, sizeof(mapping)); /* its padding is part of the key */
	mapping.start = region->start;
	mapping.shared = region->shared;
	mapping.may_hold_jit_code = is_anonymous(region->path) || is_scratch_file(region->path);
	if (!is_anonymous(region->path)) {
		mapping.module = space_module(space, region);
		mapping.file_offset = region->file_offset;
		mapping.time = mapping.may_hold_jit_code ? 0 : time;
	}
	uint32_t id = intern(&space->mappings, &mapping, sizeof(mapping));
	process_map(process, (struct mapping *)intern_key(&space->mappings, id).bytes, region->size);
}

static void apply_mapping(struct space *space, const struct mapped_region *region, uint64_t time)
{
	struct process *process = space_process(space, region->pid);
	if (is_dump_marker(region->path))
		process_note_marker(process, region->path, time);
	else if (region->executable)
		space_map(space, process, region, time);
}

static void cancel_exit(struct space *space, int32_t tid)
{
	for (size_t i = 0; i < EXITED_TASKS_KEPT; i++)
		if (space->exited[i].tid == tid)
			space->exited[i] = (struct exited_task){0};
}

static void add_task(struct space *space, const struct task *task)
{
	cancel_exit(space, task->tid);
	space_process(space, task->pid)->threads += task->tid != task->pid;
}

/* A fork with no time was made up for a task that is older than the recording, which may be known already. */
static void apply_fork(struct space *space, const struct task *task, uint64_t time)
{
	if (time)
		thread_names_note_birth(&space->thread_names, task, time);
	if (task->pid != task->parent_pid && (time || !find_process(space, task->pid)))
		replace_process(space, task->pid,
		                process_fork(space_process(space, task->parent_pid), task->pid, time));
	add_task(space, task);
}

static void apply_name(struct space *space, const struct task *task)
{
	thread_names_set(&space->thread_names, task->tid, task->name);
}

static void apply_exec(struct space *space, const struct task *task, uint64_t time)
{
	apply_name(space, task);
	cancel_exit(space, task->tid);
	replace_process(space, task->pid, process_new(task->pid, time, &space->files, space->cache));
}

static void apply_exit(struct space *space, const struct task *task)
{
	struct process *process = find_process(space, task->pid);
	if (process && process->threads && task->tid != task->pid)
		process->threads--;
	struct exited_task *oldest = &space->exited[space->exit_count++ % EXITED_TASKS_KEPT];
	if (oldest->tid) {
		thread_names_forget(&space->thread_names, oldest->tid);
		process = oldest->tid == oldest->pid ? find_process(space, oldest->pid) : NULL;
		if (process && !process->threads)
			replace_process(space, oldest->pid, NULL);
	}
	*oldest = (struct exited_task){task->pid, task->tid};
}

void space_apply(struct space *space, const struct source_record *record)
{
	switch (record->kind) {
	case RECORD_MAPPING:
		apply_mapping(space, &record->mapping, record->time);
		break;
	case RECORD_KERNEL_MAPPING:
		note_kernel(space, &record->mapping);
		break;
	case RECORD_FORK:
		apply_fork(space, &record->task, record->time);
		break;
	case RECORD_EXISTING_TASK:
		add_task(space, &record->task);
		break;
	case RECORD_NAME:
		apply_name(space, &record->task);
		break;
	case RECORD_EXEC:
		apply_exec(space, &record->task, record->time);
		break;
	case RECORD_EXIT:
		apply_exit(space, &record->task);
		break;
	default:
		break;
	}
}

void space_catch_up(struct space *space, bool may_grow)
{
	jit_files_catch_up(&space->files, may_grow);
	for (size_t i = 0; i < space->processes.capacity; i++)
		if (space->processes.entries[i].value)
			process_catch_up(find_process(space, (int32_t)space->processes.entries[i].key));
	jit_files_retire_unused(&space->files);
}
