/* Notes the ids that sampled threads have in their own pid namespace, since their agents know them by those.
 */
#pragma once

#include "common/base/int_map.h"
#include "convert/record/store/folder.h"

/* Zero it, and set the first field. */
struct thread_ids {
	uint64_t kept_time;                    /* of the recording */
	struct int_map processes_in_namespace; /* to 1 + whether it is in another than ours */
	struct int_map noted;                  /* to a struct noted_thread */
};

void thread_ids_note(struct thread_ids *ids, const struct folder *folder, int32_t pid, int32_t tid);
/* Call as a part ends. Drops the threads that ended before the oldest part began. */
void thread_ids_expire(struct thread_ids *ids, const struct folder *folder);
void thread_ids_free(struct thread_ids *ids);
