/* A thread that is created, is named or exits. A process's first thread has its pid as its tid. */
#pragma once

#include <stdint.h>

struct task {
	int32_t pid, tid;
	int32_t parent_pid, parent_tid; /* of the thread that created it */
	const char *name;               /* borrowed */
};
