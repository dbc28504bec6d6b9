#include "convert/record/agents/node/state.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/syscall.h>

#include "common/base/text.h"
#include "convert/read/snapshot/live.h"

/* Offsets in libuv's public structures, which are the same in all of version 1. */
enum { LOOP_HANDLES = 16, LOOP_EPOLL = 64 };
enum { HANDLE_LOOP = 8, HANDLE_TYPE = 16, HANDLE_LINK = 32, SIGNAL_NUMBER = 104, HANDLE_TYPE_SIGNAL = 16 };

enum { WORD = 8, LARGEST_STATIC_DATA = 1 << 26, MOST_HANDLES = 1 << 20, WALKS_TRIED = 3 };
/* How far to look: up a stack, and into an object. */
enum { STACK_WORDS = 8192, DELEGATE_WORDS = 32 };

/* 0 if it cannot be read. */
static uint64_t read_word(const struct node_view *view, uint64_t address)
{
	uint64_t word;
	return file_read_at(&view->process.file, address, &word, sizeof(word)) ? word : 0;
}

static int32_t read_int(const struct node_view *view, uint64_t address)
{
	return (int32_t)read_word(view, address);
}

static bool is_handle_of(const struct node_view *view, uint64_t link, uint64_t loop)
{
	return read_word(view, link - HANDLE_LINK + HANDLE_LOOP) == loop;
}

/* libuv's default loop is static, as is a pointer to it. A loop shows by its first handle, which points
 * back at it. */
static uint64_t find_static_loop(const struct node_view *view, uint64_t start, uint64_t size)
{
	AUTO_FREE uint64_t *words = size <= LARGEST_STATIC_DATA ? xcalloc(1, size) : NULL;
	if (!words || !file_read_at(&view->process.file, start, words, size))
		return 0;
	for (size_t i = 0; i < size / WORD; i++) {
		uint64_t offset = words[i] - start;
		if (offset < size - LOOP_EPOLL && offset % WORD == 0 &&
		    is_handle_of(view, words[(offset + LOOP_HANDLES) / WORD], words[i]))
			return words[i];
	}
	return 0;
}

/* A file's static data is its writable mapping, and the anonymous one that may follow for its .bss. */
static uint64_t find_main_loop(const struct node_view *view)
{
	const struct proc_mappings *mappings = &view->process.mappings;
	const char *program = NULL;
	uint64_t loop = 0;
	for (size_t i = 0; !loop && i + 1 < mappings->count; i++) {
		const struct mapped_region *data = &mappings->items[i], *next = data + 1;
		program = program ?: data->inode ? data->path : NULL;
		bool has_bss = !next->inode && next->writable && next->start == data->start + data->size &&
		               next->size < LARGEST_STATIC_DATA - data->size;
		if (data->inode && data->writable &&
		    (text_equal(data->path, program) ||
		     !fnmatch("lib@(uv|node).so*", path_last_part(data->path), FNM_EXTMATCH)))
			loop = find_static_loop(view, data->start, data->size + (has_bss ? next->size : 0));
	}
	return loop;
}

void node_view_open(struct node_view *view, int32_t pid)
{
	*view = (struct node_view){pid};
	struct error *error = live_open(&view->process, pid);
	AUTO_FREE char *system_call = proc_read(pid, "syscall", NULL);
	view->main_loop = error || !system_call ? 0 : find_main_loop(view);
	error_free(error);
}

void node_view_close(struct node_view *view)
{
	snapshot_free(&view->process);
}

struct system_call {
	long number;
	uint64_t first_argument, stack_pointer;
};

/* "NUMBER ARGUMENTS... SP PC". False if the thread is running, or in no system call. */
static bool read_system_call(int32_t pid, int32_t tid, struct system_call *call)
{
	enum { ARGUMENTS = 6 };
	AUTO_FREE char *name = xformat("task/%d/syscall", tid), *line = proc_read(pid, name, NULL);
	char *at = line;
	if (!line || !isdigit(*line))
		return false;
	call->number = strtol(at, &at, 10);
	call->first_argument = strtoull(at, &at, 0);
	for (int i = 0; i < ARGUMENTS; i++)
		call->stack_pointer = strtoull(at, &at, 0);
	return true;
}

static bool waits_in(const struct node_view *view, const struct system_call *call, uint64_t loop)
{
	return call->first_argument == (uint64_t)read_int(view, loop + LOOP_EPOLL);
}

/* execSync waits in an event loop too, but in one of its own. Atomics.wait serves interrupts. */
bool node_is_blocked(const struct node_view *view)
{
	struct system_call call;
	return view->main_loop && read_system_call(view->pid, view->pid, &call) && call.number != SYS_futex &&
	       !waits_in(view, &call, view->main_loop);
}

/* The list changes as we read it, so a walk that strays from the loop's handles starts again. */
bool node_program_handles(const struct node_view *view, int signal)
{
	uint64_t head = view->main_loop + LOOP_HANDLES, link = 0;
	for (int walks = 0; view->main_loop && link != head && walks < WALKS_TRIED; walks++) {
		link = read_word(view, head);
		for (int i = 0; i < MOST_HANDLES && link != head && is_handle_of(view, link, view->main_loop);
		     i++) {
			if (read_int(view, link - HANDLE_LINK + HANDLE_TYPE) == HANDLE_TYPE_SIGNAL &&
			    read_int(view, link - HANDLE_LINK + SIGNAL_NUMBER) == signal)
				return true;
			link = read_word(view, link);
		}
	}
	return false;
}

static bool read_id(const struct node_view *view, uint64_t address, char id[INSPECTOR_ID_LENGTH + 1])
{
	static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	if (!file_read_at(&view->process.file, address, id, sizeof(shape)))
		return false;
	for (size_t i = 0; i < sizeof(shape); i++)
		if (shape[i] == 'x' ? !isxdigit((unsigned char)id[i]) : id[i] != shape[i])
			return false;
	return true;
}

/* The inspector's thread has its loop on its stack, and its InspectorSocketServer. That starts with pointers
 * to the loop and to a delegate, one of whose strings is the id. */
static bool find_id_on_stack(const struct node_view *view, const struct system_call *wait, char *id)
{
	AUTO_FREE uint64_t *stack = xcalloc(STACK_WORDS, WORD);
	/* What lies past the stack's end may be unreadable, and then stays zero. */
	file_read_at(&view->process.file, wait->stack_pointer, stack, (size_t)STACK_WORDS * WORD);
	for (size_t i = 0; i + 1 < STACK_WORDS; i++) {
		if (stack[i] - wait->stack_pointer >= (size_t)STACK_WORDS * WORD ||
		    !waits_in(view, wait, stack[i]))
			continue;
		for (uint64_t field = 0; field < DELEGATE_WORDS; field++)
			if (read_id(view, read_word(view, stack[i + 1] + field * WORD), id))
				return true;
	}
	return false;
}

/* One of the listeners that the thread waits for, or NULL. */
static const struct tcp_listener *awaited_listener(int32_t pid, const struct system_call *wait,
                                                   const struct tcp_listeners *listeners)
{
	AUTO_FREE char *name = xformat("fdinfo/%" PRIu64, wait->first_argument),
		       *epoll = proc_read(pid, name, NULL);
	vector_each (listener, listeners) {
		AUTO_FREE char *inode = xformat(" ino:%" PRIx64 " ", listener->inode);
		if (epoll && strstr(epoll, inode))
			return listener;
	}
	return NULL;
}

bool node_find_inspector(const struct node_view *view, const struct tcp_listeners *listeners,
                         struct inspector_address *found)
{
	CLEANUP(id_list_free) struct id_list threads = proc_threads(view->pid);
	vector_each (tid, &threads) {
		struct system_call wait;
		const struct tcp_listener *listener =
			*tid != view->pid && read_system_call(view->pid, *tid, &wait)
				? awaited_listener(view->pid, &wait, listeners)
				: NULL;
		if (listener && find_id_on_stack(view, &wait, found->id)) {
			found->listener = *listener;
			return true;
		}
	}
	return false;
}

/* The hexadecimal number after a key in one of the process's files; 0 if it is not there. */
static uint64_t read_field(int32_t pid, const char *file, const char *key)
{
	AUTO_FREE char *text = proc_read(pid, file, NULL);
	const char *field = text ? strstr(text, key) : NULL;
	return field ? strtoull(field + strlen(key), NULL, 16) : 0;
}

static void note_wake_up(void *context, int32_t pid, const char *fd, const char *link)
{
	AUTO_FREE char *info = text_equal(link, "anon_inode:[eventfd]") ? xformat("fdinfo/%s", fd) : NULL;
	*(bool *)context |= info && read_field(pid, info, "eventfd-count:");
}

bool node_may_still_act_on(int32_t pid, int signal)
{
	bool is_pending = read_field(pid, "status", "ShdPnd:") >> (signal - 1) & 1;
	each_descriptor(pid, note_wake_up, &is_pending);
	return is_pending;
}
