/* The CPU time that the kernel has accounted, in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each returns false if the thread or process no longer exists. A process's time includes its threads that
 * have ended. */
bool cpu_time_of_thread(int32_t pid, int32_t tid, uint64_t *time);
bool cpu_time_of_process(int32_t pid, uint64_t *time);
/* The CPU time of all descendants of this process, running or ended. It misses those that ended as
 * orphans. */
uint64_t cpu_time_of_descendants(void);
