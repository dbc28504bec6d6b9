#include "agent/core/deep_copier.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "agent/core/record_file.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"

/* Copying takes about a tenth of a nanosecond for each byte, and so at most a twentieth of one processor. */
enum { NANOSECONDS_PER_BYTE = 2 };
/* Samples of several threads may come in a burst. */
#define SAVED_UP_TIME (20 * MILLISECOND)

void deep_copier_open(struct deep_copier *copier, int fd, struct deep_copies *shared)
{
	if (own_fd_adopt(&copier->file, fd))
		copier->shared = shared;
}

/* The kernel does the copying, so a stack that is no longer what the recorder saw cannot fault. */
static void append(struct deep_copier *copier, struct deep_copy copy)
{
	struct deep_copies *shared = copier->shared;
	uint64_t offset = deep_queue_offset(shared), size = sizeof(copy) + copy.size;
	struct iovec parts[] = {{&copy, sizeof(copy)}, {(void *)(copy.sp + DEEP_COPY_DISTANCE), copy.size}};
	if (offset + size <= DEEP_QUEUE_SIZE && fits_file_size_limit(DEEP_QUEUE_OFFSET + offset + size) &&
	    syscall(SYS_pwritev, own_fd_get(&copier->file), parts, ARRAY_SIZE(parts),
	            DEEP_QUEUE_OFFSET + offset, 0L) == (long)size)
		shared->written += size;
}

void deep_copier_copy(struct deep_copier *copier, uint64_t sp)
{
	uint64_t end = copier->shared ? deep_stack_end(copier->shared, sp) : 0;
	uint64_t size = (end - sp - DEEP_COPY_DISTANCE) / sizeof(uint64_t) * sizeof(uint64_t);
	if (!end || size > DEEPEST_STACK || atomic_exchange(&copier->is_copying, true))
		return;
	uint64_t now = clock_now();
	if (now >= copier->next_time) {
		copier->next_time = MAX(copier->next_time, now - SAVED_UP_TIME) + size * NANOSECONDS_PER_BYTE;
		append(copier, (struct deep_copy){now, sp, size});
	}
	copier->is_copying = false;
}

void deep_copier_close(struct deep_copier *copier)
{
	copier->shared = NULL;
	copier->is_copying = false;
	own_fd_close(&copier->file);
}
