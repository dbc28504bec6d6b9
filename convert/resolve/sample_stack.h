/* The physical frames of a perf sample: the kernel's callchain, and the unwound stack copy if there is
 * one. */
#pragma once

#include "convert/unwind/walk.h"

/* Whether an event's samples have stack copies that we can unwind. */
bool event_can_be_unwound(const struct perf_header *header, const struct perf_event *event);

/* False if the kernel stopped early: at the stack's end, or at a page of it that was not in memory. */
bool sample_copy_is_full(const struct perf_record *record, const struct perf_sample *sample);

/* Replaces the stack's contents. Returns the user stack pointer if the sample was unwound, else 0. */
uint64_t sample_stack_read(struct physical_stack *stack, const struct perf_record *record,
                           const struct perf_sample *sample, struct process *process,
                           struct walk_cache *cache);
