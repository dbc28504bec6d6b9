#include "agent/core/sampling/thread_pointer.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/own_memory.h"
#include "common/base/alloc.h"

#ifdef __GLIBC__

/* glibc registers a list of robust mutexes, which is part of the thread's descriptor. A `tid` of 0 is the
 * caller. */
static uint64_t landmark_of(int32_t tid)
{
	void *head = NULL;
	size_t size;
	syscall(SYS_get_robust_list, tid, &head, &size);
	return (uintptr_t)head;
}

#else

enum { KNOWN_SLOTS = 4096, MOST_THREADS = 1 << 16 };

/* The start of musl's struct pthread, since 1.1.22. Those of all threads form a ring. What follows the links
 * differs between versions and architectures. */
struct descriptor {
	uint64_t self, unused, neighbour;
	int32_t rest[12];
};

/* A thread's descriptor goes with its stack, at any moment. */
static bool read_descriptor(uint64_t address, struct descriptor *descriptor)
{
	return address && memory_read(&guarded_memory, address, descriptor, sizeof(*descriptor)) &&
	       descriptor->self == address;
}

/* The descriptor itself, as musl registers no list until a thread takes a robust mutex. */
static uint64_t landmark_of(int32_t tid)
{
	static uint64_t known[KNOWN_SLOTS]; /* by thread id */
	struct descriptor descriptor;
	uint64_t own = (uintptr_t)pthread_self();
	if (!tid || !read_descriptor(own, &descriptor))
		return tid ? 0 : own;
	size_t id_index = 0;
	for (int32_t own_id = (int32_t)syscall(SYS_gettid); descriptor.rest[id_index] != own_id;)
		if (++id_index == ARRAY_SIZE(descriptor.rest))
			return 0;
	uint64_t at = descriptor.neighbour;
	if (read_descriptor(known[(uint32_t)tid % KNOWN_SLOTS], &descriptor) &&
	    descriptor.rest[id_index] == tid)
		return descriptor.self;
	for (int i = 0; i < MOST_THREADS && at != own && read_descriptor(at, &descriptor); i++) {
		known[(uint32_t)descriptor.rest[id_index] % KNOWN_SLOTS] = at;
		if (descriptor.rest[id_index] == tid)
			return at;
		at = descriptor.neighbour;
	}
	return 0;
}

#endif

/* The landmark lies at the same distance from every thread's pointer. */
uint64_t thread_pointer_of(int32_t tid)
{
	uint64_t ours = landmark_of(0), theirs = landmark_of(tid);
	return ours && theirs ? theirs - ours + (uintptr_t)__builtin_thread_pointer() : 0;
}
