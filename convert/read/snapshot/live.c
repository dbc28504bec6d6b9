#include "convert/read/snapshot/live.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <elf.h>

#include "common/arch/host.h"
#include "common/base/clock.h"
#include "common/base/sort.h"

/* A thread in an uninterruptible wait does not stop, and the others must not be kept for long. */
#define LONGEST_WAIT (500 * MILLISECOND)
#define POLLING_INTERVAL (MILLISECOND / 10)

enum { LARGEST_THREAD_DESCRIPTOR = 4096 };

static const char permission_remedy[] =
	"it takes the right to trace the process: be its user with kernel.yama.ptrace_scope at 0, or root, who in a container needs CAP_SYS_PTRACE; `jitstack doctor` shows the scope";

struct pause {
	struct snapshot *snapshot;
	void (*copy)(void *context);
	void *context;
	struct int_map seen;
	uint64_t start;
	struct error *error;
};

/* The first thread may have ended, and then has neither mappings nor memory. */
static int32_t running_thread(int32_t pid)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pid);
	struct proc_status status;
	vector_each (tid, &threads)
		if (proc_read_status(*tid, &status) && status.state != 'Z')
			return *tid;
	return pid;
}

void live_read_mappings(struct snapshot *snapshot)
{
	proc_mappings_free(&snapshot->mappings);
	snapshot->mappings = proc_mappings(running_thread(snapshot->pid));
}

struct error *live_open(struct snapshot *snapshot, int32_t pid)
{
	struct proc_status status;
	*snapshot =
		(struct snapshot){.architecture = architecture_by_elf_machine(HOST_MACHINE), .is_live = true};
	if (!proc_read_status(pid, &status) || !proc_is_alive(pid))
		return error_new(NULL, "there is no process %d", pid);
	snapshot->pid = status.pid;
	memcpy(snapshot->name, status.name, sizeof(snapshot->name));
	AUTO_FREE char *path = xformat("/proc/%d/mem", running_thread(status.pid));
	struct error *error = file_open(&snapshot->file, path);
	if (error)
		return error_with_remedy(error, permission_remedy);
	AUTO_FREE char *page_map = xformat("/proc/%d/pagemap", running_thread(status.pid));
	error_free(file_open(&snapshot->page_map, page_map));
	vector_push(&snapshot->stored, (struct stored_memory){0, INT64_MAX, 0});
	live_read_mappings(snapshot);
	return NULL;
}

/* The file of a program that is gone reads as empty, where an unmapped address gives an error. */
bool live_has_memory(const struct snapshot *snapshot)
{
	uint8_t byte;
	return pread(snapshot->file.fd, &byte, sizeof(byte), 0);
}

static void read_name(const struct snapshot *snapshot, struct stopped_thread *thread)
{
	AUTO_FREE char *file = xformat("task/%d/comm", thread->tid),
		       *name = proc_read(snapshot->pid, file, NULL);
	if (name && *name)
		snprintf(thread->name, sizeof(thread->name), "%.*s", (int)strlen(name) - 1, name);
}

struct error *live_explain_refusal(int32_t tid)
{
	int cause = errno;
	struct proc_status status;
	if (!proc_read_status(tid, &status) || status.state == 'Z' || status.state == 'X')
		return NULL;
	if (status.tracer)
		return error_with_remedy(
			error_new(NULL, "process %d is being traced by process %d", status.pid,
		                  status.tracer),
			"`jitstack path --help` tells how to get the same stacks in gdb and lldb");
	return error_with_remedy(error_new(NULL, "cannot stop process %d: %s", status.pid, strerror(cause)),
	                         permission_remedy);
}

static void seize_new_threads(struct pause *pause)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(pause->snapshot->pid);
	vector_each (tid, &threads) {
		if (pause->error || int_map_get(&pause->seen, *tid))
			continue;
		int_map_set(&pause->seen, *tid, true);
		if (ptrace(PTRACE_SEIZE, *tid, NULL, NULL))
			pause->error = live_explain_refusal(*tid);
		else
			vector_push(&pause->snapshot->threads, (struct stopped_thread){*tid});
	}
}

bool live_read_registers(const struct architecture *architecture, struct stopped_thread *thread,
                         uint64_t *status)
{
	uint64_t other[STATUS_WORD_LIMIT], size = architecture->status_words * WORD_SIZE;
	struct iovec room = {status, size};
	/* A 32-bit program has a smaller set. */
	if (ptrace(PTRACE_GETREGSET, thread->tid, (void *)NT_PRSTATUS, &room) || room.iov_len != size)
		return false;
	thread->registers = registers_from_status(architecture, status);
	if (architecture->thread_pointer_note == NT_PRSTATUS)
		thread->thread_pointer = status[architecture->thread_pointer_index];
	else if (!ptrace(PTRACE_GETREGSET, thread->tid, (void *)(uintptr_t)architecture->thread_pointer_note,
	                 &(struct iovec){other, size}))
		thread->thread_pointer = other[architecture->thread_pointer_index];
	return true;
}

/* WNOWAIT leaves a signal that has stopped the thread where it is, for the kernel to deliver as we detach. */
static void wait_for_stop(const struct snapshot *snapshot, struct stopped_thread *thread, uint64_t deadline)
{
	siginfo_t info = {0};
	struct timespec nap = clock_timespec(POLLING_INTERVAL);
	while (!waitid(P_PID, thread->tid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) &&
	       !info.si_pid && clock_now() < deadline)
		nanosleep(&nap, NULL);
	uint64_t status[STATUS_WORD_LIMIT];
	live_read_registers(snapshot->architecture, thread, status);
}

/* When this thread ends, in whatever way, the kernel lets go of all that it traces. */
static void *trace(void *argument)
{
	struct pause *pause = argument;
	struct snapshot *snapshot = pause->snapshot;
	seize_new_threads(pause);
	pause->start = clock_now();
	for (size_t done = 0; done < snapshot->threads.count && !pause->error; seize_new_threads(pause)) {
		for (size_t i = done; i < snapshot->threads.count; i++)
			ptrace(PTRACE_INTERRUPT, snapshot->threads.items[i].tid, NULL, NULL);
		for (; done < snapshot->threads.count; done++)
			wait_for_stop(snapshot, &snapshot->threads.items[done], pause->start + LONGEST_WAIT);
	}
	if (!pause->error) {
		live_read_mappings(snapshot);
		pause->copy(pause->context);
	}
	return NULL;
}

struct error *live_pause(struct snapshot *snapshot, void (*copy)(void *context), void *context,
                         uint64_t *nanoseconds)
{
	struct pause pause = {snapshot, copy, context};
	sigset_t stops, before;
	pthread_t tracer;
	/* Ctrl-Z would keep the process stopped along with us. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	errno = pthread_create(&tracer, NULL, trace, &pause);
	if (errno)
		pause.error = error_from_errno(NULL, "cannot start a thread");
	else
		pthread_join(tracer, NULL);
	*nanoseconds = clock_now() - pause.start;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	int_map_free(&pause.seen);
	vector_each (thread, &snapshot->threads)
		read_name(snapshot, thread);
	if (!pause.error && !snapshot->threads.count)
		return error_new(NULL, "process %d has ended", snapshot->pid);
	return pause.error;
}

/* Only its tracer may ask for a thread's pointer. But the list of its robust mutexes lies in the descriptor.
 * That either ends at the pointer, where it is taken to be as large as ours, or starts there with its own
 * address. */
uint64_t live_find_thread_pointer(const struct snapshot *snapshot, int32_t tid)
{
	uint64_t list = 0, word;
	size_t size;
	syscall(SYS_get_robust_list, tid, &list, &size);
	if (snapshot->architecture->tls_lies_above)
		return list && !syscall(SYS_get_robust_list, 0, &word, &size)
		               ? list - word + (uintptr_t)__builtin_thread_pointer()
		               : 0;
	for (uint64_t at = list; list - at < LARGEST_THREAD_DESCRIPTOR &&
	                         snapshot_read(snapshot, at, &word, sizeof(word)) == STORED_READ;
	     at -= sizeof(word))
		if (word == at && at != list)
			return at;
	return 0;
}

/* The line ends with the stack pointer and the pc, unless the thread is running. */
static void read_top_of_stack(const struct snapshot *snapshot, struct stopped_thread *thread)
{
	AUTO_FREE char *file = xformat("task/%d/syscall", thread->tid),
		       *line = proc_read(snapshot->pid, file, NULL);
	char *pc = line ? strrchr(line, ' ') : NULL, *sp = pc ? memrchr(line, ' ', pc - line) : NULL;
	if (!sp)
		return;
	registers_set(&thread->registers, REGISTER_PC, strtoull(pc, NULL, 0));
	registers_set(&thread->registers, REGISTER_SP, strtoull(sp, NULL, 0));
}

void live_add_stopped_threads(struct snapshot *snapshot)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(snapshot->pid);
	vector_each (tid, &threads) {
		struct stopped_thread thread = {*tid,
		                                .thread_pointer = live_find_thread_pointer(snapshot, *tid)};
		read_name(snapshot, &thread);
		read_top_of_stack(snapshot, &thread);
		vector_push(&snapshot->threads, thread);
	}
}
