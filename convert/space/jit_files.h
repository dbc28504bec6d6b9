/* Finds and opens a process's jitdump or perf map. Each file is opened once, unless it is wanted again after
 * it was retired. Every source lives as long as this, or until jit_files_forget_retired. */
#pragma once

#include "convert/space/code.h"
#include "convert/space/origin.h"

struct opened_source {
	bool tried;
	struct code_source *source;
};

struct jit_files {
	const struct origin *origin;
	struct intern_table inodes;
	VECTOR(struct opened_source) sources;  /* by the inode's id */
	VECTOR(struct code_source *) replaced; /* retired ones whose inode was opened again */
	bool may_grow;                         /* the producers are still running */
	struct path_list strays;
	bool strays_listed;
	uint32_t next_code_id;
	const char
		*advice; /* about the last source that ended or broke off while its process ran on; or NULL */
};

/* Each returns NULL if there is no such file, and adds where it looked to `looked`. */
struct code_source *jit_files_marked_dump(struct jit_files *files, int32_t pid, const char *marker,
                                          uint64_t time, struct path_list *looked);
struct code_source *jit_files_unmarked_dump(struct jit_files *files, int32_t pid, struct path_list *looked);
struct code_source *jit_files_map(struct jit_files *files, int32_t pid, struct path_list *looked);
/* A process that ran in a pid namespace named its files by a pid that the recording does not know. This finds
 * a file of no known process that covers `address`, which address randomisation makes good evidence. */
struct code_source *jit_files_stray(struct jit_files *files, uint64_t address);

/* Indexes what has been appended to each source. `may_grow` also goes for the files that are opened later. */
void jit_files_catch_up(struct jit_files *files, bool may_grow);
/* Retires the sources that no process has marked as in use since jit_files_catch_up. */
void jit_files_retire_unused(struct jit_files *files);
/* Frees the retired sources, and numbers the others' code anew. */
void jit_files_forget_retired(struct jit_files *files);
void jit_files_free(struct jit_files *files);
