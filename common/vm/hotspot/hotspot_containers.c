#include "common/vm/hotspot/hotspot_containers.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/vm/hotspot/hotspot_methods.h"

enum { MOST_BOOT_CLASSES = 1 << 16, MOST_STEPS = 1 << 22, MOST_STEPS_IN_SCOPES = 1 << 18 };

#define HASH_MAP "java/util/concurrent/ConcurrentHashMap"

struct search {
	const struct hotspot_heap *heap;
	struct hotspot_containers *fields;
	hotspot_object_visitor *visit;
	void *context;
	size_t steps_left; /* 0 ends the search, also in damaged memory */
};

struct hotspot_containers hotspot_find_containers(const struct hotspot *vm)
{
	CLEANUP(buffer_free) struct buffer name = {0};
	struct hotspot_containers found = {
		.map = {HASH_MAP "$CollectionView", "map"},
		.tables = {{HASH_MAP, "table"}, {HASH_MAP, "nextTable"}},
		.first_in_tree = {HASH_MAP "$TreeBin", "first"},
		.key = {HASH_MAP "$Node", "key"},
		.next = {HASH_MAP "$Node", "next"},
		.referent = {"java/lang/ref/Reference", "referent"},
		.executors_threads = {"java/util/concurrent/ThreadPerTaskExecutor", "threads"},
		.pools_threads = {"jdk/internal/vm/SharedThreadContainer", "virtualThreads"},
		.scopes = {"java/lang/Thread", "headStackableScopes"},
		.outer_scope = {"jdk/internal/vm/StackableScope", "previous"},
		.flock = {"jdk/internal/misc/ThreadFlock$ThreadContainerImpl", "flock"},
		.flocks_threads = {"jdk/internal/misc/ThreadFlock", "threads"},
	};
	uint64_t object_class =
		hotspot_has(vm, HOTSPOT_THREAD_VIRTUAL) ? hotspot_get(vm, 0, HOTSPOT_OBJECT_CLASS) : 0;
	uint64_t class = object_class ? hotspot_get(vm, hotspot_get(vm, object_class, HOTSPOT_CLASS_LOADER),
	                                            HOTSPOT_LOADER_CLASSES)
	                              : 0;
	for (int i = 0; class && i < MOST_BOOT_CLASSES;
	     i++, class = hotspot_get(vm, class, HOTSPOT_CLASS_NEXT)) {
		hotspot_read_class_name(vm, class, &name);
		const char *rest = text_after(buffer_string(&name), "jdk/internal/vm/ThreadContainers");
		if (rest && !*rest)
			found.registry_class = class;
		else if (rest && text_equal(rest, "$RootContainer$TrackingRootContainer"))
			found.root_class = class;
	}
	return found;
}

static bool take_step(struct search *search)
{
	return search->steps_left && search->steps_left--;
}

/* The set is a ConcurrentHashMap's keys. While that grows, they are spread over two tables. */
static void each_member(struct search *search, uint64_t set, hotspot_object_visitor *visit, void *context)
{
	const struct hotspot_heap *heap = search->heap;
	uint64_t map = hotspot_object_field(heap, set, &search->fields->map);
	for (size_t which = 0; which < ARRAY_SIZE(search->fields->tables); which++) {
		uint64_t table = hotspot_object_field(heap, map, &search->fields->tables[which]);
		for (uint32_t i = 0, length = hotspot_array_length(heap, table);
		     i < length && take_step(search); i++) {
			uint64_t node = hotspot_array_object(heap, table, i);
			for (node = hotspot_object_field(heap, node, &search->fields->first_in_tree) ?: node;
			     node && take_step(search);
			     node = hotspot_object_field(heap, node, &search->fields->next))
				if (!visit(context, hotspot_object_field(heap, node, &search->fields->key)))
					search->steps_left = 0;
		}
	}
}

static bool visit_container(void *context, uint64_t reference)
{
	struct search *search = context;
	uint64_t container = hotspot_object_field(search->heap, reference, &search->fields->referent);
	each_member(search,
	            hotspot_object_field(search->heap, container, &search->fields->executors_threads)
	                    ?: hotspot_object_field(search->heap, container, &search->fields->pools_threads),
	            search->visit, search->context);
	return true;
}

void hotspot_each_contained_thread(const struct hotspot_heap *heap, struct hotspot_containers *containers,
                                   hotspot_object_visitor *visit, void *context)
{
	struct search search = {heap, containers, visit, context, MOST_STEPS};
	each_member(&search, hotspot_static_object(heap, containers->root_class, "VTHREADS"), visit, context);
	each_member(&search, hotspot_static_object(heap, containers->registry_class, "CONTAINER_REGISTRY"),
	            visit_container, &search);
}

void hotspot_each_forked_thread(const struct hotspot_heap *heap, struct hotspot_containers *containers,
                                uint64_t thread_object, hotspot_object_visitor *visit, void *context)
{
	struct search search = {heap, containers, visit, context, MOST_STEPS_IN_SCOPES};
	for (uint64_t scope = hotspot_object_field(heap, thread_object, &containers->scopes);
	     scope && take_step(&search); scope = hotspot_object_field(heap, scope, &containers->outer_scope))
		each_member(&search,
		            hotspot_object_field(heap, hotspot_object_field(heap, scope, &containers->flock),
		                                 &containers->flocks_threads),
		            visit, context);
}
