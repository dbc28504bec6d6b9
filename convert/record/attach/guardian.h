/* Runs a job that must come to its end even if we are interrupted, stopped or killed. The job gets a detached
 * process, with its own session and name, and none of our descriptors. For single-threaded programs. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

/* `caller` becomes readable once nobody waits for the result any more. */
typedef struct error *guardian_job(const void *context, int caller);

/* Waits for the job's result, whose remedy is dropped. If the time runs out, or a blocked signal asks us to
 * end, the job runs on and the result is an error with the cause `if_unfinished`. */
struct error *guardian_run(const char *name, guardian_job *job, const void *context, uint64_t timeout,
                           const char *if_unfinished);
bool guardian_is_awaited(int caller);

/* For a child of the recorder, which ends here. It returns in a detached process, with only that descriptor.
 */
void become_detached(const char *name, int kept);
/* For a child of the recorder: closes those from `lowest` up, but for one. Whoever is at the other end of a
 * descriptor waits until its last copy is closed. */
void close_descriptors(int lowest, int kept);
