/* The way of a record from the samplers into the folder. It waits in a backlog until the agents have reported
 * the code of its time. A sample is then unwound: its frames go into the file of stacks, the code that they
 * are in is kept, and perf.data gets the sample without its registers and its stack copy. It must not be
 * moved. */
#pragma once

#include "convert/record/store/data_file.h"
#include "convert/record/store/folder.h"

struct sample_store;
struct spools;

/* Starts the data file. With a `kept_time`, the files are written in parts (parts.h). */
struct sample_store *sample_store_open(struct data_file *data, const struct folder *folder,
                                       const struct folder *agents_folder, uint64_t kept_time);
/* Copies whole perf records that are no samples. */
void sample_store_add(struct sample_store *store, const uint8_t *records, size_t size);
/* Takes the buffer's memory over, and leaves it empty. */
void sample_store_take_sample(struct sample_store *store, struct buffer *bytes);
/* Call right before adding the sample with that time and stack pointer, if its copy is only the start of
 * these bytes, and they are of that very instant. */
void sample_store_add_whole_stack(struct sample_store *store, const struct task *task, uint64_t time,
                                  uint64_t sp, const uint8_t *bytes, size_t size);
/* Until the end of the present pass, the process's samples from `time` on wait for its agent. */
void sample_store_await_agent(struct sample_store *store, int32_t pid, uint64_t time);
/* Gives the memory that a process's agent shares with us, for its deep stacks; or takes it back with NULL. */
void sample_store_set_agent(struct sample_store *store, int32_t pid, struct spools *spools);
/* Gives a thread whose samples should signal its agent from now on, if there is a new one. */
bool sample_store_take_deep_thread(struct sample_store *store, struct task *task);
/* Writes what is ready. `has_files` says that the programs and libraries so far are in the folder. Returns
 * true if a part has ended. */
bool sample_store_end_round(struct sample_store *store, bool has_files);
/* True if the round has paused, so that the samplers get their turn. The next should follow that at once. */
bool sample_store_is_behind(const struct sample_store *store);
/* Call after each pass over the samplers. Returns true if the next pass should come soon. */
bool sample_store_end_pass(struct sample_store *store);
/* True once the recording has lost its start, since it keeps only its latest stretch. */
bool sample_store_has_deleted_parts(const struct sample_store *store);
/* Writes all that is left, and finishes the data file. The agents must have stopped. */
void sample_store_finish(struct sample_store *store, enum run_extent extent);
/* Safe on NULL. */
void sample_store_close(struct sample_store *store);
