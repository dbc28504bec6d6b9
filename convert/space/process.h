/* One address space, from a fork or an exec to the next: what is at an address, at the time that the process
 * has been advanced to. Time only moves forward. */
#pragma once

#include "convert/space/code_feed.h"
#include "convert/space/jit_files.h"
#include "convert/space/module.h"

struct mapping {
	uint64_t start, file_offset, time;
	struct module *module; /* NULL for anonymous memory */
	bool shared;
	bool may_hold_jit_code;
};

/* What is at an address: JIT code, else part of a file, else nothing known. */
struct place {
	struct code *code;
	struct module *module;
	uint64_t offset; /* in the code, or in the file */
	bool mapped;     /* it lies in an executable mapping */
	bool approximate;
};

struct marker {
	char *path;
	uint64_t time;
};

struct process {
	int32_t pid;
	uint64_t born; /* 0 if before the recording */
	uint32_t threads;
	struct jit_files *files;
	struct range_map mappings; /* the space owns these */
	bool has_jit_memory;
	uint32_t runtimes; /* a bit for each runtime_id whose module it has mapped */

	bool is_snapshot;              /* it has no dumps or maps */
	struct vm_reader *vm;          /* of a snapshot, or NULL */
	VECTOR(struct marker) markers; /* dumps that are not open yet */
	VECTOR(struct code_feed) feeds;
	VECTOR(struct code_source *) maps; /* its own first, then those that it inherited */
	struct range_map live_code;
	uint64_t time, next_change;
	bool searched, gave_up;
	struct path_list looked;
	uint64_t unknown_lookups; /* of generated code that a growing source may yet report */

	struct place_cache *cache;
	uint64_t generation, live_code_generation; /* of what the cache may hold for it */
};

/* Recent answers of process_locate, shared by all processes. */
struct place_cache;
struct place_cache *place_cache_new(void);

struct process *process_new(int32_t pid, uint64_t time, struct jit_files *files, struct place_cache *cache);
struct process *process_fork(struct process *parent, int32_t pid, uint64_t time);
void process_free(struct process *process);

void process_map(struct process *process, struct mapping *mapping, uint64_t size);
void process_note_marker(struct process *process, const char *path, uint64_t time);
void process_advance(struct process *process, uint64_t time);
/* After jit_files_catch_up: takes in what its sources have gained, and marks them as in use. */
void process_catch_up(struct process *process);

/* For a return address, pass the address less one. */
struct place process_locate(struct process *process, uint64_t address);
/* The time that the process has reached, in the clock of a source's journal. */
uint64_t process_source_time(const struct process *process, const struct code_source *source);
/* The runtime that tells of its generated code; RUNTIME_NATIVE if none does. */
enum runtime_id process_runtime(const struct process *process);

static inline bool process_has_runtime(const struct process *process, enum runtime_id id)
{
	return process->runtimes >> id & 1;
}

static inline void process_set_has_runtime(struct process *process, enum runtime_id id, bool has)
{
	process->runtimes = (process->runtimes & ~(1U << id)) | (uint32_t)has << id;
}

/* Between process.c and process_places.c. */
void process_note_change(struct process *process, bool only_adds_code);
const struct code_feed *process_find_feed(const struct process *process, const struct code_source *source);
/* Looks once for the dump and the map that no marker names. */
void process_search_for_sources(struct process *process);
/* Generated code without a name shows that a dump which was cut before now lacks records. */
void process_note_unknown_code(struct process *process);
/* Looks once for a file under another pid that knows the address. True if there is a new source to try. */
bool process_look_further(struct process *process, uint64_t address);
