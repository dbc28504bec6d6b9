#include "convert/record/store/thread_ids.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "convert/read/proc.h"
#include "convert/space/thread_names.h"

void thread_ids_note(struct thread_ids *ids, const struct folder *folder, int32_t pid, int32_t tid)
{
	struct proc_status status;
	if (!int_map_get(&ids->processes_in_namespace, pid))
		int_map_set(&ids->processes_in_namespace, pid, 1 + proc_is_in_other_namespace(pid, "pid"));
	if (int_map_get(&ids->processes_in_namespace, pid) == 1 ||
	    int_map_get(&ids->noted, tid) == (uint64_t)pid)
		return;
	int_map_set(&ids->noted, tid, pid);
	if (!proc_read_status(tid, &status))
		return;
	AUTO_CLOSE int fd = openat(folder->fd, THREAD_IDS_FILE,
	                           O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
	dprintf(fd, "%d %d\n", tid, status.own_pid);
}

void thread_ids_free(struct thread_ids *ids)
{
	int_map_free(&ids->processes_in_namespace);
	int_map_free(&ids->noted);
}
