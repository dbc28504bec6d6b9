/* Frees what a space keeps of processes that have ended, for a recorder that runs for ever. */
#include "convert/space/space.h"

static void keep_mappings(struct process *process, struct intern_table *mappings, struct int_map *modules)
{
	struct range_map kept = {0};
	range_map_each (range, &process->mappings) {
		const struct mapping *mapping = range->owner;
		const void *copy = intern_key(mappings, intern(mappings, mapping, sizeof(*mapping))).bytes;
		range_map_overlay(&kept, (struct range){range->start, range->end, (void *)copy});
		int_map_set(modules, (uintptr_t)mapping->module, true);
	}
	range_map_free(&process->mappings);
	process->mappings = kept;
	process_note_change(process, false);
}

static void keep_modules(struct space *space, const struct int_map *wanted)
{
	struct intern_table keys = {0};
	size_t count = 0;
	vector_each (module, &space->modules) {
		struct intern_key key = intern_key(&space->module_keys, (*module)->id + 1);
		if (!int_map_get(wanted, (uintptr_t)*module)) {
			module_free(*module);
			continue;
		}
		(*module)->id = intern(&keys, key.bytes, key.size) - 1;
		space->modules.items[count++] = *module;
	}
	space->modules.count = count;
	intern_free(&space->module_keys);
	space->module_keys = keys;
}

void space_forget_past(struct space *space, struct int_map *modules)
{
	struct intern_table mappings = {0};
	int_map_each (struct process, process, &space->processes)
		keep_mappings(process, &mappings, modules);
	intern_free(&space->mappings);
	space->mappings = mappings;
	keep_modules(space, modules);
	jit_files_forget_retired(&space->files);
	thread_names_forget_past(&space->thread_names);
}
