/* Journals what each of Node's threads is for, and the whole of the process's title. No thread is renamed. */
#pragma once

#include "agent/v8/host.h"

/* From now on, new threads and titles are recorded whenever the writer is active. Call once. */
void thread_names_watch(const struct v8_host *host);
/* Records the threads that exist. Does nothing before thread_names_watch. */
void thread_names_record(void);
