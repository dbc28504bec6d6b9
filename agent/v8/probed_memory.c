#include "agent/v8/probed_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096, NO_SUCH_ACTION = -1, KERNELS_MASK_SIZE = 8 };

/* The kernel reads the mask before it refuses the action. Every seccomp filter allows this call. */
static bool is_readable(uint64_t page)
{
	int host_errno = errno;
	syscall(SYS_rt_sigprocmask, NO_SUCH_ACTION, page, NULL, KERNELS_MASK_SIZE);
	bool was_read = errno == EINVAL;
	errno = host_errno;
	return was_read;
}

static bool read_probed(void *context, uint64_t address, void *target, size_t size)
{
	struct probed_pages *pages = context;
	if (address < SMALLEST_PAGE || address + size < address)
		return false;
	for (uint64_t number = address / SMALLEST_PAGE; number * SMALLEST_PAGE < address + size; number++) {
		uint64_t *known = &pages->readable[number % PROBED_PAGE_COUNT];
		if (*known != number && !is_readable(number * SMALLEST_PAGE))
			return false;
		*known = number;
	}
	memcpy(target, (const void *)(uintptr_t)address, size);
	return true;
}

struct memory probed_memory(struct probed_pages *pages)
{
	return (struct memory){read_probed, pages};
}
