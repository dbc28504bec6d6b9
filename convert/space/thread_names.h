/* What each thread is called: by its runtime if the journal says, and else by the kernel, which keeps only
 * 15 bytes. A zeroed struct knows no thread. */
#pragma once

#include "convert/read/task.h"
#include "convert/space/process.h"

/* In a recording's folder. Each line has a thread's id, and then its id in its own pid namespace. */
#define THREAD_IDS_FILE "thread-ids"

struct thread_names {
	struct intern_table texts;
	struct int_map by_kernel; /* from a tid to its text */
	struct int_map inherited; /* the same, at its birth */
	struct int_map births;
	struct int_map own_ids;
	bool has_read_own_ids;
};

void thread_names_set(struct thread_names *names, int32_t tid, const char *name);
/* A new thread has the kernel's name of the one that created it. */
void thread_names_note_birth(struct thread_names *names, const struct task *task, uint64_t time);
void thread_names_forget(struct thread_names *names, int32_t tid);
/* Frees the texts that no thread has. */
void thread_names_forget_past(struct thread_names *names);
/* At the time that the process has reached. The text lives as long as `names`, and is empty if unknown. */
const char *thread_names_get(struct thread_names *names, const struct process *process, int32_t tid);
/* A sample's labels, and the source whose journal has them. NULL if there are none. The query has the
 * thread's id as the recording knows it. */
const struct label_switch *thread_names_find_labels(struct thread_names *names, const struct process *process,
                                                    struct label_query query, struct code_source **source);
void thread_names_free(struct thread_names *names);
