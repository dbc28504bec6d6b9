/* Finds virtual threads as the JDK's own thread dump does: each is in the set of some thread container. */
#pragma once

#include "common/vm/hotspot/hotspot_heap.h"

struct hotspot_containers {
	/* The classes whose static fields lead to the containers. Each is 0 until the program has used it. */
	uint64_t registry_class, root_class;
	struct hotspot_java_field map, tables[2], first_in_tree, key, next;
	struct hotspot_java_field referent, executors_threads, pools_threads;
	struct hotspot_java_field scopes, outer_scope, flock, flocks_threads;
};

/* Returns false to stop. */
typedef bool hotspot_object_visitor(void *context, uint64_t object);

/* This is slow, and needs no VM that stands still. */
struct hotspot_containers hotspot_find_containers(const struct hotspot *vm);
/* Visits the threads of the root container and of executors, some of them platform threads, and some twice.
 */
void hotspot_each_contained_thread(const struct hotspot_heap *heap, struct hotspot_containers *containers,
                                   hotspot_object_visitor *visit, void *context);
/* The same for the threads that one thread has forked in its structured task scopes. */
void hotspot_each_forked_thread(const struct hotspot_heap *heap, struct hotspot_containers *containers,
                                uint64_t thread_object, hotspot_object_visitor *visit, void *context);
