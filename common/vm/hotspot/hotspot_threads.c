#include "common/vm/hotspot/hotspot_threads.h"

enum { WORD = 8, MOST_THREADS = 1 << 17 };
/* In place of an owner. The first is left by a thread that has made a monitor of another's lighter lock. */
enum { ANONYMOUS_OWNER = 1, BEING_DEFLATED = 2 };

void hotspot_each_thread(const struct hotspot *vm, void (*visit)(void *context, uint64_t thread),
                         void *context)
{
	uint64_t list = hotspot_get(vm, 0, HOTSPOT_THREADS);
	uint64_t threads = list ? hotspot_get(vm, list, HOTSPOT_THREADS_DATA) : 0;
	uint32_t count = list ? hotspot_get(vm, list, HOTSPOT_THREADS_LENGTH) : 0;
	uint64_t thread;
	for (uint64_t i = 0;
	     i < count && i < MOST_THREADS && (thread = memory_word(vm->memory, threads + i * WORD)); i++)
		visit(context, thread);
	thread = list ? 0 : hotspot_get(vm, 0, HOTSPOT_FIRST_THREAD);
	for (int i = 0; thread && i < MOST_THREADS;
	     i++, thread = hotspot_get(vm, thread, HOTSPOT_THREAD_NEXT))
		visit(context, thread);
}

int32_t hotspot_kernel_id(const struct hotspot *vm, uint64_t thread)
{
	uint64_t os_thread = hotspot_get(vm, thread, HOTSPOT_THREAD_OS_THREAD);
	return os_thread ? (int32_t)hotspot_get(vm, os_thread, HOTSPOT_OS_THREAD_ID) : 0;
}

bool hotspot_runs_java_code(const struct hotspot *vm, uint64_t thread)
{
	enum { THREAD_IN_JAVA = 8 };
	return (uint32_t)hotspot_get(vm, thread, HOTSPOT_THREAD_STATE) == THREAD_IN_JAVA;
}

/* The count leaves out the thread's present allocation buffer. */
uint64_t hotspot_allocated_bytes(const struct hotspot *vm, uint64_t thread)
{
	uint64_t buffer = thread + hotspot_offset(vm, HOTSPOT_THREAD_BUFFER);
	return hotspot_get(vm, thread, HOTSPOT_THREAD_ALLOCATED_BYTES) +
	       hotspot_get(vm, buffer, HOTSPOT_BUFFER_TOP) - hotspot_get(vm, buffer, HOTSPOT_BUFFER_START);
}

size_t hotspot_locked_objects(const struct hotspot_heap *heap, uint64_t thread,
                              uint64_t objects[HOTSPOT_MOST_LOCKED_OBJECTS])
{
	const struct hotspot *vm = heap->vm;
	if (!hotspot_has(vm, HOTSPOT_THREAD_LOCK_STACK))
		return 0;
	uint64_t stack = thread + hotspot_offset(vm, HOTSPOT_THREAD_LOCK_STACK);
	/* The top is an offset from the thread. */
	uint64_t end = thread + hotspot_get(vm, stack, HOTSPOT_LOCK_STACK_TOP);
	size_t count = 0;
	for (uint64_t slot = stack + hotspot_offset(vm, HOTSPOT_LOCK_STACK_BASE);
	     slot < end && count < HOTSPOT_MOST_LOCKED_OBJECTS; slot += WORD)
		objects[count++] = hotspot_zgc_load_uncolored(vm, &heap->zgc, memory_word(vm->memory, slot));
	return count;
}

struct hotspot_owner hotspot_monitor_owner(const struct hotspot_heap *heap, uint64_t monitor)
{
	uint64_t owner = hotspot_get(heap->vm, monitor, HOTSPOT_MONITOR_OWNER);
	if (owner == ANONYMOUS_OWNER)
		return (struct hotspot_owner){
			.address = hotspot_get(heap->vm, monitor, HOTSPOT_MONITOR_STACK_LOCKER),
			.locked_object = hotspot_get_object(heap, monitor, HOTSPOT_MONITOR_OBJECT)};
	if (hotspot_has(heap->vm, HOTSPOT_THREAD_OWNER_ID))
		return (struct hotspot_owner){.id = owner == BEING_DEFLATED ? 0 : owner};
	return (struct hotspot_owner){.address = owner};
}
