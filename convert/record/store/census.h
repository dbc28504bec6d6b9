/* What a process has at one moment. Runtimes do not report all that they free: V8 never says that code or
 * bytecode has died, and no agent tells of a thread's end. A census shows it, once unwinding has passed its
 * time. Where /proc does not tell, everything counts as alive. */
#pragma once

#include "convert/space/process.h"

struct census {
	uint64_t time;
	uint64_t journal_size;         /* what lies before this offset was written before the census */
	struct range_map memory;       /* that can hold code or methods */
	struct range_map live_code;    /* as the process had it then */
	struct int_map threads;        /* by their ids in the process's own pid namespace */
	struct int_map bytecode_sizes; /* one more than each, by handle */
};

struct census *census_take(const struct process *process, const struct code_source *source);
bool census_has_bytecode(const struct census *census, uint64_t handle, uint64_t size);
/* Each is about what the journal's record at `offset` has described. */
bool census_lacks_address(const struct census *census, uint64_t address, uint64_t offset);
bool census_lacks_bytecode(const struct census *census, uint64_t handle, uint64_t size, uint64_t offset);
bool census_lacks_thread(const struct census *census, int32_t tid, uint64_t offset);
/* Takes a range of the process's live code. */
bool census_lacks_code(const struct census *census, const struct range *code);
/* Takes a struct census, or NULL. */
void census_free(void *census);
