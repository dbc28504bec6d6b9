/* Notes the ids that sampled threads have in their own pid namespace, since their agents know them by those.
 */
#pragma once

#include "common/base/int_map.h"
#include "convert/record/store/folder.h"

/* A zeroed one has seen no thread. */
struct thread_ids {
	struct int_map processes_in_namespace; /* to 1 + whether it is in another than ours */
	struct int_map noted;
};

void thread_ids_note(struct thread_ids *ids, const struct folder *folder, int32_t pid, int32_t tid);
void thread_ids_free(struct thread_ids *ids);
