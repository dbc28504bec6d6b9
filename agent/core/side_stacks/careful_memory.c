#include "agent/core/side_stacks/careful_memory.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/own_memory.h"
#include "agent/core/side_stacks/copy.h"
#include "common/arch/host.h"

/* A very deep stack must not keep a thread in the handler until the next sample is due. */
enum { NOT_OPENED = -2, MOST_KERNEL_READS = 4096, LOWEST_ADDRESS = 4096, ADDRESS_BITS = 56 };

bool careful_memory_recover(ucontext_t *context)
{
	if (context_pc(context) < (uintptr_t)copy_or_fault || context_pc(context) >= (uintptr_t)copy_gives_up)
		return false;
	context_set_pc(context, (uintptr_t)copy_gives_up);
	return true;
}

/* By system call, since libc's functions would be points of cancellation. */
static bool read_through_kernel(struct careful_reader *reader, uint64_t address, void *target, size_t size)
{
	if (++reader->kernel_reads > MOST_KERNEL_READS)
		return false;
	if (reader->kernel_view == NOT_OPENED)
		reader->kernel_view =
			(int)syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY | O_CLOEXEC);
	if (reader->kernel_view < 0)
		return memory_read(&guarded_memory, address, target, size);
	return syscall(SYS_pread64, reader->kernel_view, target, size, address) == (long)size;
}

static bool read_carefully(void *context, uint64_t address, void *target, size_t size)
{
	struct careful_reader *reader = context;
	if (address < LOWEST_ADDRESS || address >> ADDRESS_BITS)
		return false;
	return (reader->may_fault && !copy_or_fault(target, address, size)) ||
	       read_through_kernel(reader, address, target, size);
}

struct careful_reader careful_reader_open(bool may_fault)
{
	return (struct careful_reader){may_fault, NOT_OPENED};
}

struct memory careful_memory(struct careful_reader *reader)
{
	return (struct memory){read_carefully, reader};
}

void careful_reader_close(struct careful_reader *reader)
{
	if (reader->kernel_view >= 0)
		syscall(SYS_close, reader->kernel_view);
}
