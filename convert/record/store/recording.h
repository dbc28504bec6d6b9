/* A recording in the making. Samplers hand it perf records, and it sees to it that the folder has all
 * that they refer to. It must not be moved. */
#pragma once

#include "convert/record/store/binary_cache.h"
#include "convert/record/store/data_file.h"
#include "convert/record/store/jit_watch.h"
#include "convert/record/store/map_keeper.h"

struct recording {
	struct folder *folder;
	struct warnings *warnings;
	struct data_file data;
	struct binary_cache binaries;
	struct map_keeper maps;
	struct jit_watch watch;
	struct int_map kernel_addresses;
	struct buffer record;
	uint64_t samples, lost;
	uint64_t weight, unsampled_weight; /* of all samples, and of those for time that no sample saw */
	uint64_t next_round;
};

/* Close it whether or not this succeeds. */
struct error *recording_open(struct recording *recording, struct folder *folder,
                             const struct recorded_events *events, char *const *command_line,
                             struct warnings *warnings);

struct perf_record recording_identify(const struct recording *recording,
                                      const struct perf_event_header *bytes);
/* Takes the one sample that the buffer holds, and empties it. */
void recording_add_sample(struct recording *recording, uint64_t event_id, struct buffer *sample);
/* Any other record of the kernel's. */
void recording_add(struct recording *recording, const struct perf_record *record);

/* Records that the kernel has not made. A time of 0 means before all else. */
void recording_add_mapping(struct recording *recording, const struct perf_mapping *mapping, uint64_t time);
void recording_add_name(struct recording *recording, const struct perf_task *task, bool is_exec,
                        uint64_t time);
void recording_add_fork(struct recording *recording, int32_t parent, int32_t child, uint64_t time);
/* Announces a dump that is in the folder already. */
void recording_add_marker(struct recording *recording, int32_t pid, const char *name, uint64_t time);
void recording_add_loss(struct recording *recording, uint64_t count);
/* The threads and mappings that a running process has now. */
void recording_add_process(struct recording *recording, int32_t pid);

/* Call after each pass over the samplers. Returns how many milliseconds may pass until the next. */
int recording_tick(struct recording *recording);
/* Why no more can be written, or NULL. */
struct error *recording_check(const struct recording *recording);
void recording_finish(struct recording *recording);
void recording_close(struct recording *recording);
