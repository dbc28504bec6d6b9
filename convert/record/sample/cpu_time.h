/* The CPU time that the kernel has accounted, in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each is false once there is no such thread or process. A process's includes its threads that have ended. */
bool cpu_time_of_thread(int32_t pid, int32_t tid, uint64_t *time);
bool cpu_time_of_process(int32_t pid, uint64_t *time);
/* Of all processes below this one, running or ended. It lacks those that ended as orphans. */
uint64_t cpu_time_of_descendants(void);
