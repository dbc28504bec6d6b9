#include "agent/v8/heap/tracked_objects.h"

#include <pthread.h>
#include <stdlib.h>

#include "agent/v8/heap/heap_api.h"
#include "agent/v8/heap/object_types.h"
#include "common/base/clock.h"

/* V8 moves an object to the old generation in the second collection that it survives. */
enum { PROMOTION_AGE = 2 };

struct orphanage {
	struct orphanage *next;
	struct tracked_object *objects; /* without handles */
	uint64_t deadline;
};

static pthread_mutex_t orphans_lock = PTHREAD_MUTEX_INITIALIZER;
static struct orphanage *orphans;

struct tracked_object *tracked_object_new(void *isolate, uint64_t object, uint64_t id)
{
	struct tracked_object *tracked = calloc(1, sizeof(*tracked));
	if (tracked) {
		tracked->id = id;
		heap_api_make_weak_handle(isolate, object, &tracked->handle);
	}
	return tracked;
}

static void drop_handle(struct tracked_object *object)
{
	if (object->handle)
		heap_api.dispose_handle(object->handle);
	object->handle = NULL;
}

void tracked_object_free(struct tracked_object *object)
{
	drop_handle(object);
	free(object);
}

static void push(struct tracked_object **list, struct tracked_object *object)
{
	object->next = *list;
	*list = object;
}

static struct tracked_object *pop(struct tracked_object **list)
{
	struct tracked_object *object = *list;
	*list = object->next;
	return object;
}

static void forget(struct tracked_object *object)
{
	allocation_forget(object->id, object->is_promoted || object->has_survived);
	tracked_object_free(object);
}

void tracked_objects_add(struct tracked_objects *objects, struct tracked_object *object)
{
	object->born = objects->collections;
	push(&objects->young, object);
}

/* V8 shifts a small array by moving the start of its elements, and updates no handle. The collector must not
 * meet one that points at the gap. */
static void drop_shifted(struct tracked_object *list, const struct v8 *vm)
{
	for (struct tracked_object *object = list; object; object = object->next)
		if (object->handle && object_is_filler(vm, *object->handle))
			drop_handle(object);
}

void tracked_objects_before_collection(struct tracked_objects *objects, const struct v8 *vm, bool is_full)
{
	drop_shifted(objects->young, vm);
	if (is_full)
		drop_shifted(objects->old, vm);
}

void tracked_objects_note_marking(struct tracked_objects *objects)
{
	objects->is_marking = true;
	objects->marking_began = objects->collections;
}

static void forget_the_gone(struct tracked_object **list)
{
	while (*list) {
		if ((*list)->handle && allocation_is_tracked((*list)->id))
			list = &(*list)->next;
		else
			forget(pop(list));
	}
}

/* A full collection that marks beside the program keeps whatever the program has stored anywhere meanwhile.
 * That an object outlives it says nothing, so the object waits for the next one. */
static void promote(struct tracked_objects *objects, bool is_full)
{
	for (struct tracked_object **link = &objects->young; *link;) {
		if (!is_full && objects->collections - (*link)->born < PROMOTION_AGE) {
			link = &(*link)->next;
			continue;
		}
		push(&objects->old, pop(link));
		objects->old->is_promoted = !(is_full && objects->is_marking);
		if (objects->old->is_promoted)
			allocation_promoted(objects->old->id);
	}
}

/* A full collection keeps all that was promoted while it was marking, and so judges only older objects. */
static void report_survivors(struct tracked_objects *objects)
{
	uint64_t began = objects->is_marking ? objects->marking_began : objects->collections;
	for (struct tracked_object *object = objects->old; object; object = object->next) {
		if (!object->has_survived && object->born + PROMOTION_AGE <= began) {
			object->has_survived = true;
			allocation_survived(object->id);
		}
	}
}

void tracked_objects_after_collection(struct tracked_objects *objects, bool is_full)
{
	forget_the_gone(&objects->young);
	if (is_full) {
		forget_the_gone(&objects->old);
		report_survivors(objects);
	}
	objects->collections++;
	promote(objects, is_full);
	objects->is_marking &= !is_full;
}

void tracked_objects_thin_out(struct tracked_objects *objects)
{
	forget_the_gone(&objects->old);
}

static void release_each(struct tracked_object **list, void (*release)(struct tracked_object *object))
{
	while (*list)
		release(pop(list));
}

void tracked_objects_clear(struct tracked_objects *objects)
{
	release_each(&objects->young, tracked_object_free);
	release_each(&objects->old, tracked_object_free);
}

void tracked_objects_orphan(struct tracked_objects *objects)
{
	struct orphanage *orphanage = malloc(sizeof(*orphanage));
	release_each(&objects->young, forget);
	if (!orphanage) {
		release_each(&objects->old, forget);
		return;
	}
	for (struct tracked_object *object = objects->old; object; object = object->next)
		drop_handle(object);
	pthread_mutex_lock(&orphans_lock);
	*orphanage = (struct orphanage){orphans, objects->old, clock_now() + SECOND};
	orphans = orphanage;
	pthread_mutex_unlock(&orphans_lock);
	objects->old = NULL;
}

void tracked_objects_forget_orphans(void)
{
	pthread_mutex_lock(&orphans_lock);
	struct orphanage **link = &orphans;
	while (*link && (*link)->deadline > clock_now())
		link = &(*link)->next;
	while (*link) {
		struct orphanage *due = *link;
		*link = due->next;
		release_each(&due->objects, forget);
		free(due);
	}
	pthread_mutex_unlock(&orphans_lock);
}
