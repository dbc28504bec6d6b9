#include "common/vm/cpython/cpython_threads.h"

#include "common/vm/cpython/cpython_code.h"
#include "common/vm/cpython/cpython_objects.h"

enum { THREAD_PREVIOUS = 0, THREAD_NEXT = 8, THREAD_INTERPRETER = 16, MOST_STATES = 1 << 16 };
/* A pthread_t is the thread pointer on x86-64, and lies just below it on aarch64. */
enum { LARGEST_PTHREAD = 4096 };

static bool has_key(const struct cpython *vm, uint64_t thread, struct cpython_thread_key key)
{
	const typeof(vm->layout.thread) *at = &vm->layout.thread;
	if (key.thread_pointer)
		return key.thread_pointer - cpython_field(vm, thread, at->pthread) < LARGEST_PTHREAD;
	return at->tid && cpython_field(vm, thread, at->tid) == (uint64_t)key.tid;
}

static bool is_listed(const struct cpython *vm, uint64_t thread, uint64_t interpreter)
{
	uint64_t previous = cpython_field(vm, thread, THREAD_PREVIOUS);
	return cpython_field(vm, thread, THREAD_INTERPRETER) == interpreter &&
	       thread == (previous ? cpython_field(vm, previous, THREAD_NEXT)
	                           : cpython_field(vm, interpreter, vm->layout.interpreter.threads));
}

/* A thread has a state in each interpreter that it has entered. Before 3.12, the state of a thread that has
 * not started yet also has its creator's id. The one that runs has the innermost entry. */
uint64_t cpython_find_thread(const struct cpython *vm, struct cpython_thread_key key, uint64_t hint)
{
	const typeof(vm->layout.interpreter) *at = &vm->layout.interpreter;
	uint64_t interpreter = cpython_field(vm, vm->runtime, vm->layout.runtime.interpreters);
	if (hint && !cpython_field(vm, interpreter, at->next) && has_key(vm, hint, key) &&
	    is_listed(vm, hint, interpreter) && cpython_has_frames(vm, hint))
		return hint;
	uint64_t found = 0;
	for (int seen = 0; interpreter && seen++ < MOST_STATES;
	     interpreter = cpython_field(vm, interpreter, at->next)) {
		for (uint64_t thread = cpython_field(vm, interpreter, at->threads);
		     cpython_field(vm, thread, THREAD_INTERPRETER) == interpreter && seen++ < MOST_STATES;
		     thread = cpython_field(vm, thread, THREAD_NEXT)) {
			if (has_key(vm, thread, key) && cpython_has_frames(vm, thread) &&
			    (!found ||
			     cpython_innermost_entry(vm, thread) < cpython_innermost_entry(vm, found)))
				found = thread;
		}
	}
	return found;
}

enum { GIL_HOLDER = 8, GIL_IS_LOCKED = 16, COLLECTOR_NEW_OBJECTS = 44 };

static bool holds_gil(const struct cpython *vm, uint64_t thread, uint64_t interpreter)
{
	uint64_t gil = vm->layout.runtime.gil
	                       ? vm->runtime + vm->layout.runtime.gil
	                       : cpython_field(vm, interpreter, vm->layout.interpreter.gil_pointer);
	return cpython_field(vm, gil, GIL_HOLDER) == thread &&
	       (uint32_t)cpython_field(vm, gil, GIL_IS_LOCKED) == 1;
}

/* The flag stays set while a finalizer runs, and that may hand the GIL to another thread. The collector
 * begins by resetting the count of new objects, and makes none itself, which tells it from them. */
bool cpython_is_collecting(const struct cpython *vm, uint64_t thread)
{
	uint64_t interpreter = cpython_field(vm, thread, THREAD_INTERPRETER);
	uint64_t collector = interpreter + vm->layout.interpreter.collector;
	return interpreter && !vm->layout.is_free_threaded &&
	       (uint32_t)cpython_field(vm, collector, vm->layout.collector.is_collecting) == 1 &&
	       !(uint32_t)cpython_field(vm, collector, COLLECTOR_NEW_OBJECTS) &&
	       holds_gil(vm, thread, interpreter);
}

void cpython_put_thread_name(const struct cpython *vm, const struct buffer *frames, struct buffer *out)
{
	size_t count = BUFFER_COUNT(*frames, struct cpython_frame);
	if (!count)
		return;
	const struct cpython_frame *outermost = BUFFER_ITEMS(*frames, struct cpython_frame) + count - 1;
	struct cpython_place place;
	if (cpython_find_place(vm, outermost, &place) == CPYTHON_PLACE_FOUND &&
	    cpython_string_ends_with(vm, place.name, "_bootstrap") &&
	    cpython_string_ends_with(vm, place.file, "threading.py"))
		cpython_put_string(vm, cpython_attribute(vm, cpython_first_local(vm, outermost), "_name"),
		                   out);
}
