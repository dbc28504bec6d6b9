#include "agent/core/sampling/pool_writer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/record_file.h"
#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

bool pool_writer_open(struct pool_writer *writer, int fd)
{
	void *table = mmap(NULL, sizeof(*writer->pool), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	writer->pool = table == MAP_FAILED ? NULL : table;
	return own_fd_adopt(&writer->file, fd) && writer->pool;
}

static size_t take_slot(struct sample_pool *pool)
{
	size_t slot = 0;
	while (slot < SAMPLE_SLOT_COUNT &&
	       !atomic_compare_exchange_strong(&pool->states[slot], &(uint32_t){SLOT_FREE}, SLOT_FILLING))
		slot++;
	return slot;
}

/* The kernel does the copying, and stops at the first byte that cannot be read. */
static uint32_t copy_stack(int pool_fd, size_t slot, uint64_t sp, struct iovec prefix)
{
	/* A thread's descriptor lies right above its stack. */
	uint64_t room = (uintptr_t)pthread_self() - sp;
	struct iovec parts[] = {prefix, {(void *)sp, MIN(room, SAMPLE_STACK_LIMIT - prefix.iov_len)}};
	if (!fits_file_size_limit(sample_stack_offset(slot + 1)))
		return 0;
	/* libc's pwritev would be a point of cancellation. */
	long copied = syscall(SYS_pwritev, pool_fd, parts, ARRAY_SIZE(parts), sample_stack_offset(slot), 0L);
	return MAX(copied, 0);
}

bool pool_writer_add(struct pool_writer *writer, const ucontext_t *context, uint64_t weight, bool in_kernel,
                     struct iovec prefix)
{
	struct sample_pool *pool = writer->pool;
	int pool_fd = own_fd_get(&writer->file);
	size_t slot = pool_fd < 0 ? SAMPLE_SLOT_COUNT : take_slot(pool);
	if (slot == SAMPLE_SLOT_COUNT) {
		pool->lost++;
		return false;
	}
	struct timer_sample *sample = &pool->samples[slot];
	sample->time = clock_now();
	sample->weight = weight;
	sample->tid = (int32_t)syscall(SYS_gettid);
	prctl(PR_GET_NAME, sample->thread_name);
	context_copy_registers(context, sample->registers);
	sample->stack_size = copy_stack(pool_fd, slot, context_sp(context), prefix);
	pool->states[slot] = in_kernel ? SLOT_FULL_IN_KERNEL : SLOT_FULL;
	writer_copy_deep_stack(context_sp(context));
	return true;
}

void pool_writer_close(struct pool_writer *writer, bool is_in_use)
{
	if (is_in_use)
		return;
	if (writer->pool)
		munmap(writer->pool, sizeof(*writer->pool));
	writer->pool = NULL;
	own_fd_close(&writer->file);
}
