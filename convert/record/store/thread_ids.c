#include "convert/record/store/thread_ids.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "convert/io/output.h"
#include "convert/read/proc.h"
#include "convert/record/store/live_unwinder.h"

struct noted_thread {
	int32_t pid, tid, own_id; /* the last is 0 if it is not known */
	uint64_t ended_by;        /* 0 while it is alive */
};

void thread_ids_note(struct thread_ids *ids, const struct folder *folder, int32_t pid, int32_t tid)
{
	if (!int_map_get(&ids->processes_in_namespace, pid))
		int_map_set(&ids->processes_in_namespace, pid, 1 + proc_is_in_other_namespace(pid, "pid"));
	struct noted_thread *known = int_map_get_pointer(&ids->noted, tid);
	if (int_map_get(&ids->processes_in_namespace, pid) == 1 ||
	    (known && known->pid == pid && !known->ended_by))
		return;
	struct proc_status status;
	struct noted_thread thread = {pid, tid,
	                              proc_read_status(tid, &status) ? status.own_pid
	                              : known                        ? known->own_id
	                                                             : 0};
	free(known);
	int_map_set_pointer(&ids->noted, tid, xmemdup(&thread, sizeof(thread)));
	if (!thread.own_id)
		return;
	AUTO_CLOSE int fd = openat(folder->fd, THREAD_IDS_FILE,
	                           O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	dprintf(fd, "%d %d\n", tid, thread.own_id);
}

static void write_anew(const struct thread_ids *ids, const struct folder *folder)
{
	AUTO_FREE char *path = xformat("%s/" THREAD_IDS_FILE, folder->held_path);
	CLEANUP(output_close) struct output output = {0};
	struct error *error = output_open(&output, path, S_IRUSR | S_IWUSR);
	int_map_each (struct noted_thread, thread, &ids->noted)
		if (!error && thread->own_id)
			fprintf(output.stream, "%d %d\n", thread->tid, thread->own_id);
	/* The old file does as well. */
	error_free(error ?: output_commit(&output));
}

void thread_ids_expire(struct thread_ids *ids, const struct folder *folder)
{
	CLEANUP(id_list_free) struct id_list expired = {0};
	uint64_t now = clock_now();
	int_map_each (struct noted_thread, thread, &ids->noted) {
		if (!thread->ended_by && task_has_ended(thread->tid))
			thread->ended_by = now;
		if (thread->ended_by && now - thread->ended_by > 2 * ids->kept_time + LONGEST_WAIT)
			vector_push(&expired, thread->tid);
	}
	vector_each (tid, &expired) {
		free(int_map_get_pointer(&ids->noted, *tid));
		int_map_set(&ids->noted, *tid, 0);
	}
	if (expired.count)
		write_anew(ids, folder);
	int_map_free(&ids->processes_in_namespace);
}

void thread_ids_free(struct thread_ids *ids)
{
	int_map_free(&ids->processes_in_namespace);
	int_map_free_pointers(&ids->noted, free);
}
