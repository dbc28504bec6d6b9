#include "agent/v8/thread_names.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/linking/imports.h"
#include "agent/core/linking/loaded_file.h"
#include "agent/core/own_memory.h"
#include "agent/core/sampling/thread_pointer.h"
#include "agent/core/writer.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/vm/v8/node_threads.h"

enum { KERNELS_NAME_LENGTH = 15 };

static struct node_image node;

static uint64_t symbol_address(const char *name)
{
	return (uintptr_t)dlsym(RTLD_DEFAULT, name);
}

/* The id of a thread's CPU clock is made from its tid. */
static int32_t tid_of(pthread_t thread)
{
	enum { CLOCK_KIND_BITS = 3 };
	clockid_t clock;
	return pthread_getcpuclockid(thread, &clock) ? 0 : ~(clock >> CLOCK_KIND_BITS);
}

/* The threads that get a name are joinable, so their descriptors stay valid. */
static int on_pthread_create(pthread_t *created, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument)
{
	int failure = pthread_create(created, attributes, routine, argument), host_errno = errno;
	if (failure || !writer_is_active())
		return failure;
	struct node_thread thread = {0, (uintptr_t)*created, (uintptr_t)routine, (uintptr_t)argument};
	node_name_new_thread(&node, &thread);
	if (thread.name[0] && (thread.tid = tid_of(*created)))
		writer_thread_name(thread.tid, thread.name);
	errno = host_errno;
	return 0;
}

/* libuv passes the whole title, and the kernel cuts it. */
static int on_prctl(int option, unsigned long first, unsigned long second, unsigned long third,
                    unsigned long fourth)
{
	int result = prctl(option, first, second, third, fourth);
	if (option == PR_SET_NAME && !result)
		writer_thread_name((int32_t)syscall(SYS_gettid), (const char *)first);
	return result;
}

static void find_code(uint64_t address)
{
	struct dl_phdr_info file;
	bool is_found = loaded_file_find(&file, address);
	for (size_t i = 0; is_found && i < file.dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &file.dlpi_phdr[i];
		uint64_t start = file.dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && address - start < segment->p_memsz) {
			node.code_start = start;
			node.code_end = start + segment->p_memsz;
		}
	}
}

void thread_names_watch(const struct v8_host *host)
{
	struct dl_phdr_info libuv;
	node = (struct node_image){&guarded_memory, host->vm.version,
	                           .worker_vtable = symbol_address(NODE_WORKER_VTABLE_SYMBOL),
	                           .pool = symbol_address(NODE_POOL_SYMBOL)};
	find_code(symbol_address(NODE_START_SYMBOL));
	if (!loaded_file_find(&libuv, node.pool))
		return;
	import_divert(&libuv, "pthread_create", on_pthread_create);
	import_divert(&libuv, "prctl", on_prctl);
}

static void record_main_thread(void)
{
	int (*get_title)(char *, size_t) = dlsym(RTLD_DEFAULT, "uv_get_process_title");
	char kernels[KERNELS_NAME_LENGTH + 2] = "", title[4096];
	int fd = open("/proc/self/comm", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	ssize_t length = read(fd, kernels, sizeof(kernels) - 1) - 1; /* it ends in a newline */
	close(fd);
	kernels[MAX(length, 0)] = '\0';
	const char *name = node_main_thread_name(kernels);
	if (length == KERNELS_NAME_LENGTH && get_title && !get_title(title, sizeof(title)) &&
	    text_after(title, kernels))
		name = title;
	if (name)
		writer_thread_name(getpid(), name);
}

static void list_other_threads(struct buffer *threads)
{
	uint64_t to_descriptor = (uintptr_t)pthread_self() - (uintptr_t)__builtin_thread_pointer();
	DIR *tasks = opendir("/proc/self/task");
	for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
		int32_t tid = (int32_t)strtol(entry->d_name, NULL, 10);
		uint64_t pointer = tid && tid != getpid() ? thread_pointer_of(tid) : 0;
		if (pointer)
			buffer_put(threads, &(struct node_thread){tid, pointer + to_descriptor},
			           sizeof(struct node_thread));
	}
	if (tasks)
		closedir(tasks);
}

void thread_names_record(void)
{
	CLEANUP(buffer_free) struct buffer listed = {0};
	if (!node.memory)
		return;
	record_main_thread();
	list_other_threads(&listed);
	struct node_thread *threads = BUFFER_ITEMS(listed, struct node_thread);
	size_t count = BUFFER_COUNT(listed, struct node_thread);
	node_name_threads(&node, threads, count);
	for (size_t i = 0; i < count; i++)
		if (threads[i].name[0])
			writer_thread_name(threads[i].tid, threads[i].name);
}
