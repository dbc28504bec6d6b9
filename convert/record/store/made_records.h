/* Synthesises perf records, laid out as the kernel would for the events of event.h, and edits fields of such
 * records. */
#pragma once

#include "common/control/sample_pool.h"
#include "convert/read/perf/perf_record.h"
#include "convert/read/perf/stack_marks.h"

/* Where an agent's dump is said to be mapped, so that it cannot overlap real code. */
enum { AGENT_MARKER_ADDRESS = 1 };

struct physical_stack;

struct timed_sample {
	int32_t pid;
	const struct timer_sample *sample;
	const void *stack;
	bool in_kernel;
	const struct buffer *borrowed_callchain; /* for time in the kernel; may be NULL */
	const struct buffer *fields; /* its raw data, if its event has PERF_SAMPLE_RAW; else NULL */
};

/* CPU time that no sample has seen. */
struct unsampled_time {
	int32_t pid, tid;
	uint64_t time, weight;
	enum stack_mark mark;
};

/* With its build ID if it has one, and else its inode. */
void put_mapping_record(struct buffer *out, const struct mapped_region *mapping, uint16_t mode,
                        uint64_t time);
/* The mapping by which readers find a jitdump. */
void put_marker_record(struct buffer *out, int32_t pid, const char *folder, const char *name, uint64_t time);
void put_name_record(struct buffer *out, const struct task *task, bool is_exec, uint64_t time);
void put_fork_record(struct buffer *out, int32_t parent, int32_t child, uint64_t time);
void put_loss_record(struct buffer *out, uint64_t count, uint64_t time);
void put_timer_sample(struct buffer *out, const struct timed_sample *timed);
void put_unsampled_time(struct buffer *out, const struct unsampled_time *time);
/* How much of a copy from `sp` on is the thread's stack, as far as that can be told. */
size_t size_of_own_stack(const uint8_t *copy, size_t size, uint64_t sp);
/* The kernel's sample, less what its copy has beyond the stack. */
void put_trimmed_sample(struct buffer *out, const struct perf_record *record,
                        const struct perf_sample *sample);

/* The sample with a callchain from `stack` in place of its registers and its stack copy. */
void put_unwound_sample(struct buffer *out, const struct perf_record *record,
                        const struct perf_sample *sample, const struct physical_stack *stack);

/* Gives a record the id by which perf.data knows its event, in place of the kernel's. The buffer holds that
 * record alone. */
void set_record_event(struct buffer *record, uint64_t id);
/* For a buffer that holds one sample. */
void set_sample_weight(struct buffer *sample, uint64_t weight);
/* The process and thread that ran as the kernel wrote a record. */
struct task record_writer(const struct perf_record *record);
