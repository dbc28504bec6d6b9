/* Encodes perf records as the kernel would for the event of event.h. */
#pragma once

#include "common/control/sample_pool.h"
#include "convert/read/perf_record.h"

/* With its build ID if it has one, and else its inode. */
void put_mapping_record(struct buffer *out, const struct perf_mapping *mapping, uint16_t mode, uint64_t time);
void put_name_record(struct buffer *out, const struct perf_task *task, bool is_exec, uint64_t time);
void put_fork_record(struct buffer *out, int32_t parent, int32_t child, uint64_t time);
void put_loss_record(struct buffer *out, uint64_t count, uint64_t time);
void put_timer_sample(struct buffer *out, int32_t pid, const struct timer_sample *sample, const void *stack);
/* The kernel's sample, less the room that its stack copy did not fill. */
void put_trimmed_sample(struct buffer *out, const struct perf_record *record,
                        const struct perf_sample *sample);
