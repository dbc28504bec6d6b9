#include "convert/record/store/part_start.h"

#include "common/base/text.h"
#include "convert/read/proc.h"
#include "convert/record/store/kernel_names.h"
#include "convert/record/store/made_records.h"

static void put_thread(struct buffer *out, const struct space *space, int32_t pid, int32_t tid)
{
	const struct thread_names *names = &space->thread_names;
	const char *name = intern_text(&names->texts, int_map_get(&names->by_kernel, (uint32_t)tid));
	if (*name || tid == pid)
		put_name_record(out, &(struct task){pid, tid, .name = name}, tid == pid, 0);
}

static void put_mapping(struct buffer *out, int32_t pid, const struct range *range)
{
	const struct mapping *mapping = range->owner;
	const struct module *module = mapping->module;
	struct mapped_region region = {pid,
	                               range->start,
	                               range->end - range->start,
	                               .executable = true,
	                               .shared = mapping->shared,
	                               .path = "//anon"};
	if (module) {
		region.file_offset = mapping->file_offset + range->start - mapping->start;
		region.major = module->major;
		region.minor = module->minor;
		region.inode = module->inode;
		region.generation = module->generation;
		region.build_id = module->build_id;
		region.path = module->path;
	}
	put_mapping_record(out, &region, PERF_RECORD_MISC_USER, 0);
}

/* The main thread's name comes as an exec, which makes a reader of all parts start the process afresh. */
static void put_process(struct buffer *out, const struct space *space, const struct process *process,
                        const char *folder)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(process->pid);
	put_thread(out, space, process->pid, process->pid);
	vector_each (tid, &threads)
		if (*tid != process->pid)
			put_thread(out, space, process->pid, *tid);
	range_map_each (range, &process->mappings)
		put_mapping(out, process->pid, range);
	vector_each (feed, &process->feeds)
		if (feed->source->dump)
			put_marker_record(out, process->pid, folder, path_last_part(feed->source->path), 0);
	vector_each (marker, &process->markers)
		put_marker_record(out, process->pid, folder, path_last_part(marker->path), 0);
}

void put_part_start(struct buffer *out, struct space *space, const char *folder)
{
	struct mapped_region kernel;
	if (space->kernel_reference_symbol && kernel_mapping(&kernel))
		put_mapping_record(out, &kernel, PERF_RECORD_MISC_KERNEL, 0);
	int_map_each (struct process, process, &space->processes)
		if (process->pid > 0)
			put_process(out, space, process, folder);
}

static uint64_t key_of(int32_t tid, enum stack_slot slot)
{
	return (uint64_t)(uint32_t)tid * SLOT_RUNNING + slot;
}

static void free_stack(void *pointer)
{
	struct waiting_stack *waiting = pointer;
	if (!waiting)
		return;
	buffer_free(&waiting->record);
	vector_free(&waiting->stack.frames);
	free(waiting);
}

void waiting_stacks_note(struct int_map *stacks, const struct process *process,
                         const struct raw_sample *sample, const struct buffer *record,
                         const struct physical_stack *stack, uint8_t flags)
{
	if (sample->event->waits != WAITS_IN_SLOTS)
		return;
	if (sample->wait.flags & WAIT_THREAD_HAS_ENDED)
		waiting_stacks_forget(stacks, sample->tid);
	if (!(sample->wait.flags & WAIT_FIELDS_ARE_OF_STACK) || sample->wait.slot >= SLOT_RUNNING)
		return;
	uint64_t key = key_of(sample->tid, sample->wait.slot);
	struct waiting_stack *waiting = xmemdup(
		&(struct waiting_stack){sample->pid, sample->tid, process->born, flags}, sizeof(*waiting));
	buffer_put(&waiting->record, record->data, record->size);
	physical_stack_copy(&waiting->stack, stack);
	free_stack(int_map_get_pointer(stacks, key));
	int_map_set_pointer(stacks, key, waiting);
}

void waiting_stacks_forget(struct int_map *stacks, int32_t tid)
{
	for (enum stack_slot slot = 0; slot < SLOT_RUNNING; slot++) {
		free_stack(int_map_get_pointer(stacks, key_of(tid, slot)));
		int_map_set(stacks, key_of(tid, slot), 0);
	}
}

void waiting_stacks_prune(struct int_map *stacks, const struct space *space)
{
	CLEANUP(id_list_free) struct id_list ended = {0};
	int_map_each (struct waiting_stack, waiting, stacks) {
		const struct process *process =
			int_map_get_pointer(&space->processes, (uint32_t)waiting->pid);
		if (!process || process->born != waiting->born)
			vector_push(&ended, waiting->tid);
	}
	vector_each (tid, &ended)
		waiting_stacks_forget(stacks, *tid);
}

void waiting_stacks_free(struct int_map *stacks)
{
	int_map_free_pointers(stacks, free_stack);
}
