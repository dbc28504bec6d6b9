#include "agent/core/own_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/alloc.h"

static bool read_directly(void *context, uint64_t address, void *target, size_t size)
{
	const void *source = (const void *)(uintptr_t)address;
	/* Nearly every read is of one word, which a constant size makes a single instruction. */
	if (size == sizeof(uint64_t))
		memcpy(target, source, sizeof(uint64_t));
	else
		memcpy(target, source, size);
	return true;
}

/* The kernel checks the address for us. A pipe passes every seccomp filter; process_vm_readv does not. */
static bool read_through_pipe(void *context, uint64_t address, void *target, size_t size)
{
	int saved_errno = errno, ends[2];
	bool done = !pipe2(ends, O_CLOEXEC | O_NONBLOCK);
	if (done) {
		done = write(ends[1], (const void *)(uintptr_t)address, size) == (ssize_t)size &&
		       read(ends[0], target, size) == (ssize_t)size;
		close(ends[0]);
		close(ends[1]);
	}
	errno = saved_errno;
	return done;
}

const struct memory direct_memory = {.read = read_directly};
const struct memory guarded_memory = {.read = read_through_pipe};

bool own_memory_is_writable(void *byte)
{
	return read_through_pipe(NULL, (uintptr_t)byte, byte, 1);
}

static bool read_from_copies(void *context, uint64_t address, void *target, size_t size)
{
	struct copied_pages *pages = context;
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t offset = (address + done) % COPIED_PAGE_SIZE, start = address + done - offset;
		size_t slot = start / COPIED_PAGE_SIZE % COPIED_PAGE_COUNT;
		if (pages->starts[slot] != start)
			pages->starts[slot] =
				read_through_pipe(NULL, start, pages->bytes[slot], COPIED_PAGE_SIZE) ? start
												     : 0;
		if (!pages->starts[slot])
			return false;
		part = MIN(size - done, COPIED_PAGE_SIZE - offset);
		memcpy((char *)target + done, pages->bytes[slot] + offset, part);
	}
	return true;
}

struct memory copied_memory(struct copied_pages *pages)
{
	return (struct memory){read_from_copies, pages};
}
