/* The dump and the journal that one agent writes into the recording, and the spools that it gathers them
 * in. */
#pragma once

#include "common/control/message.h"
#include "common/control/spool.h"
#include "convert/record/store/folder.h"

/* A zeroed struct has no files. */
struct agent_files {
	const struct folder *folder;
	char *dump_name, *journal_name;
	struct control_files
		open; /* may be closed once the agent has them, since there may be thousands of agents */
	struct spools *spools;
	bool leaves_plain_name; /* to another JIT, since its runtime generates no code */
	bool has_queue;         /* for deep stacks, after the spools */
};

/* Sets errno if it fails. Close them either way. */
bool agent_files_create(struct agent_files *files, const struct folder *folder, int32_t pid);
/* Copies in the files of CONTROL_EARLY_FILES, for a process that ended before its agent could move to
 * these. */
bool agent_files_fill(struct agent_files *files, const struct control_files *early);
/* The time of the oldest record that has yet to reach the files; UINT64_MAX if there is none. */
uint64_t agent_files_oldest_spooled(const struct agent_files *files);
/* Deletes the files, for an agent that will not write to them. */
void agent_files_remove(struct agent_files *files);
/* Writes out what the agent has left in its spools, if its process died. */
void agent_files_close(struct agent_files *files);
