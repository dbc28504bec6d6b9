/* The jitdump and the journal that the outside agent writes for a process. A method's id comes from its
 * contents, so that one that is read again keeps its id. A zeroed struct is ready for outside_files_start. */
#pragma once

#include "common/base/int_map.h"
#include "common/jit/records.h"
#include "convert/read/jit/code_facts.h"

struct outside_files {
	int32_t pid;
	int dump_fd, journal_fd;
	struct buffer dump, journal; /* the records that are yet to be written */
	uint64_t load_count;
	struct int_map methods; /* from a handle, or the id of a method that has none, to the journalled id */
	struct int_map scripts; /* from a hash to the id of its first method */
};

void outside_files_start(struct outside_files *files, int32_t pid, int dump_fd, int journal_fd,
                         enum journal_runtime runtime);
/* Journals the method unless that is done, and returns its id, or 0 for NULL. `handle` is how interpreted
 * frames name it, or 0. */
uint64_t outside_files_put_method(struct outside_files *files, const struct method *method, uint64_t handle,
                                  uint64_t time);
/* Frees the list of journalled methods, each of which is then journalled once more. */
void outside_files_forget_methods(struct outside_files *files);
/* False if a write fails. */
bool outside_files_flush(struct outside_files *files);
