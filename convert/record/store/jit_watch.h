/* Brings into the recording what JITs write of their own accord: perf maps as they grow, and jitdumps, with
 * their journals, when the process or the recording ends. */
#pragma once

#include "common/base/warnings.h"
#include "convert/read/perf/perf_record.h"
#include "convert/record/store/folder.h"

struct watched_process;

/* Zero it, and set the first three fields. */
struct jit_watch {
	const struct folder *folder;
	struct warnings *warnings;
	const struct folder *agents_folder;
	VECTOR(struct watched_process) processes;
	struct int_map served; /* the processes whose agent writes into the recording anyway */
	bool has_maps;         /* so it wants frequent updates */
};

void jit_watch_note_mapping(struct jit_watch *watch, const struct mapped_region *mapping);
/* For an agent that describes the process's code, so that no other file is needed. */
void jit_watch_note_agent(struct jit_watch *watch, int32_t pid);
void jit_watch_note_fork(struct jit_watch *watch, int32_t parent, int32_t child);
void jit_watch_update(struct jit_watch *watch);
/* Copies what is left, and frees the watch. */
void jit_watch_finish(struct jit_watch *watch);
