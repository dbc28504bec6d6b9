/* Every process and thread of a recording, kept up to date as its records go by. */
#pragma once

#include "convert/source/records.h"
#include "convert/space/thread_names.h"

enum { EXITED_TASKS_KEPT = 256 };

struct space {
	const struct origin *origin;
	struct jit_files files;
	struct place_cache *cache;
	struct int_map processes;
	struct thread_names thread_names;
	struct intern_table module_keys;
	VECTOR(struct module *) modules;
	struct intern_table
		mappings; /* a process that maps the same thing again and again costs nothing more */

	/* A thread is sampled in the kernel for a moment after its exit, so it is forgotten later. */
	struct exited_task {
		int32_t pid, tid;
	} exited[EXITED_TASKS_KEPT];
	size_t exit_count;

	/* Where the kernel was loaded: the address of the symbol that perf chose. 0 if unknown. */
	uint64_t kernel_reference_address;
	char *kernel_reference_symbol;
	struct build_id kernel_build_id;
};

void space_init(struct space *space, const struct origin *origin);
void space_free(struct space *space);

/* Takes note of a mapping, a fork, an exec, a new name or an exit. Other records change nothing. */
void space_apply(struct space *space, const struct source_record *record);
/* For a recording that is being made: takes in what has been appended to the processes' dumps and journals,
 * and retires those that no process uses any longer. `may_grow` is false once nothing more will be written.
 */
void space_catch_up(struct space *space, bool may_grow);
/* Frees the mappings, modules, retired sources and names that no process has any longer, and gives modules
 * and code new ids. The modules whose addresses are keys of `modules` stay, and it adds the others that do.
 */
void space_forget_past(struct space *space, struct int_map *modules);
/* Takes note of a mapping of code that comes from no record. */
void space_map(struct space *space, struct process *process, const struct mapped_region *region,
               uint64_t time);
struct module *space_module(struct space *space, const struct mapped_region *mapping);
/* The process with that pid now; one that was never announced starts out empty. Valid until the next
 * apply. */
struct process *space_process(struct space *space, int32_t pid);
