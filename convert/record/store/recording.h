/* A recording that is being written. Samplers hand it perf records. It unwinds the samples (sample_store.h),
 * and copies into the folder every file that they refer to. It must not be moved. */
#pragma once

#include "convert/record/store/binary_cache.h"
#include "convert/record/store/data_file.h"
#include "convert/record/store/jit_watch.h"
#include "convert/record/store/sample_store.h"
#include "convert/record/store/source_map_cache.h"
#include "convert/record/store/thread_ids.h"

struct recording_options {
	char *const *command_line; /* our own */
	bool keeps_stacks;         /* the stack copies, and all that the agents write */
	uint64_t kept_time;        /* in nanoseconds: only the latest stretch is kept. 0 keeps all */
};

struct recording {
	struct folder *folder;
	struct warnings *warnings;
	struct folder *agents_folder; /* where agents write: `folder` if all is kept, else `scratch` */
	struct folder scratch;
	struct data_file data;
	struct sample_store *store;
	struct binary_cache binaries;
	struct source_map_cache maps;
	struct jit_watch watch;
	struct int_map kernel_addresses;
	struct int_map anonymous_mappings; /* their sizes, since the last fork or mapping of a file */
	struct thread_ids thread_ids;
	struct buffer record;
	uint64_t samples, lost;
	uint64_t weight,
		unsampled_weight; /* of the first event's samples, and of those for time that no sample saw */
	uint64_t next_round;
	uint64_t latest_change; /* when the kernel last told of a new thread or program; 0 if it never has */
};

/* Close it whether or not this succeeds. */
struct error *recording_open(struct recording *recording, struct folder *folder,
                             const struct recorded_events *events, struct recording_options options,
                             struct warnings *warnings);

struct perf_record recording_identify(const struct recording *recording,
                                      const struct perf_event_header *bytes);
/* Takes the one sample that the buffer holds, and empties it. */
void recording_add_sample(struct recording *recording, uint64_t event_id, struct buffer *sample);
/* Adds any other record from the kernel. */
void recording_add(struct recording *recording, const struct perf_record *record);

/* These add synthesised records. A time of 0 sorts before every other record. */
void recording_add_mapping(struct recording *recording, const struct mapped_region *mapping, uint64_t time);
void recording_add_name(struct recording *recording, const struct task *task, bool is_exec, uint64_t time);
void recording_add_fork(struct recording *recording, int32_t parent, int32_t child, uint64_t time);
/* Adds the mapping record by which readers find a jitdump. The dump must be in the folder already. */
void recording_add_marker(struct recording *recording, int32_t pid, const char *name, uint64_t time);
void recording_add_loss(struct recording *recording, uint64_t count);
/* Synthesises records for the threads and mappings that a running process has now. */
void recording_add_process(struct recording *recording, int32_t pid);

/* Call after each pass over the samplers. Returns how many milliseconds may pass until the next. */
int recording_tick(struct recording *recording);
/* Returns the error that keeps the recording from being written, or NULL. */
struct error *recording_check(const struct recording *recording);
void recording_finish(struct recording *recording, enum run_extent extent);
void recording_close(struct recording *recording);
