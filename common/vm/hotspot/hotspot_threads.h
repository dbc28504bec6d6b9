/* What HotSpot's memory says of Java threads and of monitors. A thread is known by its JavaThread*. */
#pragma once

#include "common/vm/hotspot/hotspot_heap.h"

/* A monitor's owner, in one of the forms that HotSpot has used. All are 0 if it has none. */
struct hotspot_owner {
	uint64_t id;            /* from JDK 24 on, a Java thread id: see HOTSPOT_THREAD_OWNER_ID */
	uint64_t address;       /* a JavaThread*, or a lock record on a thread's stack */
	uint64_t locked_object; /* it is among hotspot_locked_objects of the owner */
};

enum { HOTSPOT_MOST_LOCKED_OBJECTS = 8 };

void hotspot_each_thread(const struct hotspot *vm, void (*visit)(void *context, uint64_t thread),
                         void *context);
/* 0 if it cannot be read. */
int32_t hotspot_kernel_id(const struct hotspot *vm, uint64_t thread);
/* While this is true, no pause of a collector's can begin. */
bool hotspot_runs_java_code(const struct hotspot *vm, uint64_t thread);
/* All that a thread has allocated in the Java heap so far. */
uint64_t hotspot_allocated_bytes(const struct hotspot *vm, uint64_t thread);
/* Those that a thread has locked without a monitor, from JDK 21 on. Returns their count. */
size_t hotspot_locked_objects(const struct hotspot_heap *heap, uint64_t thread,
                              uint64_t objects[HOTSPOT_MOST_LOCKED_OBJECTS]);
struct hotspot_owner hotspot_monitor_owner(const struct hotspot_heap *heap, uint64_t monitor);
