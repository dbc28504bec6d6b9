#include "convert/record/sample/timer_pool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "convert/read/proc.h"

struct error *timer_pool_create(struct timer_pool *pool, int32_t pid)
{
	/* Sealed, since a pool that shrank under our mapping would kill us. */
	AUTO_CLOSE int fd = memfd_create("jitstack-samples", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *shared =
		fd < 0 || ftruncate(fd, sizeof(struct sample_pool)) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)
			? MAP_FAILED
			: mmap(NULL, sizeof(struct sample_pool), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shared == MAP_FAILED)
		return error_from_errno(NULL, "cannot make a pool for its samples");
	*pool = (struct timer_pool){pid, proc_is_in_other_namespace(pid, "pid"), fd_take(&fd), shared};
	return NULL;
}

struct error *timer_pool_open(struct timer_pool *pool, int32_t pid, uint64_t period,
                              struct control_message *request, struct control_files *files)
{
	struct error *error = timer_pool_create(pool, pid);
	if (error)
		return error;
	request->number = period;
	files->fds[CONTROL_SAMPLES] = pool->fd;
	files->count = CONTROL_SAMPLES + 1;
	return NULL;
}

static int32_t outer_tid(struct timer_pool *pool, int32_t own_tid)
{
	if (pool->is_in_pid_namespace && !int_map_get(&pool->outer_tids, own_tid)) {
		CLEANUP(id_list_free) struct id_list threads = proc_threads(pool->pid);
		struct proc_status status;
		if (pool->outer_tids.count >= MOST_REMEMBERED_THREADS + threads.count)
			int_map_free(&pool->outer_tids);
		/* A thread that has ended keeps its inner number. */
		int_map_set(&pool->outer_tids, own_tid, own_tid);
		vector_each (tid, &threads)
			if (proc_read_status(*tid, &status))
				int_map_set(&pool->outer_tids, status.own_pid, *tid);
	}
	return (int32_t)int_map_get(&pool->outer_tids, own_tid) ?: own_tid;
}

void timer_pool_drain(struct timer_pool *pool, struct recording *recording, timer_consumer *consume,
                      void *context)
{
	static uint8_t stack[SAMPLE_STACK_LIMIT];
	if (!pool->shared)
		return;
	for (size_t slot = 0; slot < SAMPLE_SLOT_COUNT; slot++) {
		uint32_t state = pool->shared->states[slot];
		if (state != SLOT_FULL && state != SLOT_FULL_IN_KERNEL)
			continue;
		struct timer_sample sample = pool->shared->samples[slot];
		ssize_t size = pread(pool->fd, stack, MIN(sample.stack_size, sizeof(stack)),
		                     (off_t)sample_stack_offset(slot));
		pool->shared->states[slot] = SLOT_FREE;
		sample.stack_size = MAX(size, 0);
		sample.tid = outer_tid(pool, sample.tid);
		sample.thread_name[sizeof(sample.thread_name) - 1] = '\0';
		consume(context, &sample, state == SLOT_FULL_IN_KERNEL, stack);
	}
	uint64_t lost = pool->shared->lost;
	if (lost > pool->lost)
		recording_add_loss(recording, lost - pool->lost);
	pool->lost = lost;
}

void timer_pool_close(struct timer_pool *pool)
{
	if (!pool->shared)
		return;
	munmap(pool->shared, sizeof(*pool->shared));
	close(pool->fd);
	int_map_free(&pool->outer_tids);
	pool->shared = NULL;
}
