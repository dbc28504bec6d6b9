/* The part of the agents' files that the recording keeps. Agents describe all code, in a subfolder that lasts
 * only as long as the recorder. The dump and the journal of the same name in the folder itself get the code
 * and the methods that some sample has, and whatever holds for the whole process. */
#pragma once

#include "convert/record/store/folder.h"
#include "convert/space/jit_files.h"

struct kept_source;

/* Zero it, and set the folders. If they are the same, everything is kept, and there is nothing to do. */
struct kept_code {
	const struct folder *folder, *agents_folder;
	struct int_map sources; /* from a code source to its struct kept_source */
	struct buffer record;
	int failure; /* errno of the first failed write */
};

bool kept_code_is_of_agent(const struct kept_code *kept, const struct code_source *source);
/* Each does nothing for a source that is not in the agents' folder. */
void kept_code_add_load(struct kept_code *kept, const struct code *code);
void kept_code_add_method(struct kept_code *kept, const struct code_source *source, uint64_t id,
                          uint64_t time);
void kept_code_add_journal_record(struct kept_code *kept, const struct code_source *source, uint64_t offset);
/* Writes what has been added, and what has been indexed since the last call. It completes the files of
 * retired sources, and with `is_last` all of them; what is added after that goes into new files, in whatever
 * `folder` is by then. */
void kept_code_flush(struct kept_code *kept, const struct jit_files *files, bool is_last);
/* These two come after a last flush. The first is for a source whose records have moved. */
void kept_code_note_sweep(struct kept_code *kept, const struct code_source *source);
/* Also removes their agents' files. */
void kept_code_forget_retired(struct kept_code *kept, const struct jit_files *files);
void kept_code_free(struct kept_code *kept);
