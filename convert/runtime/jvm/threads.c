#include "convert/runtime/jvm/threads.h"

#include "common/base/range_map.h"
#include "common/base/vector.h"
#include "common/vm/hotspot/hotspot_threads.h"
#include "common/vm/hotspot/hotspot_virtual.h"

/* A bit of a thread's status, as JVMTI defines it. */
enum { BLOCKED_ON_MONITOR_ENTER = 0x400 };
enum { MOST_HEAP_FRAMES = 1 << 16 };

struct java_thread {
	uint64_t address;         /* its JavaThread, or 0 for a parked virtual thread */
	uint64_t object, running; /* its Thread, and the virtual one that it carries, or else the same */
	struct thread_note *note;
};

struct survey {
	struct hotspot_heap *heap;
	struct thread_notes *notes;
	VECTOR(struct java_thread) threads;
	/* These lead to notes, from each of the things by which a lock may name its holder. */
	struct int_map by_id, by_thread_object, by_locked_object;
	struct range_map by_address;
	size_t parked_count, most_parked;
	struct hotspot_thread_fields fields;
	struct hotspot_java_field park_blocker, status, holder, holder_status, exclusive_owner;
};

/* For the caller to free. Frees the buffer, and gives NULL if it was empty. */
static char *take_text(struct buffer *text)
{
	char *copy = *buffer_string(text) ? xstrdup(buffer_string(text)) : NULL;
	buffer_free(text);
	return copy;
}

static char *name_of(struct survey *survey, uint64_t thread_object)
{
	struct buffer name = {0};
	hotspot_put_string(
		survey->heap,
		hotspot_object_field(survey->heap, thread_object, &survey->fields.all[JAVA_THREAD_NAME]),
		&name);
	return take_text(&name);
}

static bool add_heap_frame(void *context, struct heap_frame frame)
{
	struct thread_note *note = context;
	vector_push(&note->heap_frames, frame);
	return note->heap_frames.count < MOST_HEAP_FRAMES;
}

static void describe_virtual(struct survey *survey, uint64_t object, struct thread_note *note)
{
	note->virtual_id = hotspot_number_field(survey->heap, object, &survey->fields.all[JAVA_THREAD_ID],
	                                        sizeof(uint64_t));
	note->virtual_name = name_of(survey, object);
	if (!hotspot_each_heap_frame(survey->heap, survey->heap->vm, &survey->fields, object, add_heap_frame,
	                             note))
		vector_free(&note->heap_frames);
	int_map_set_pointer(&survey->by_id, note->virtual_id, note);
	int_map_set_pointer(&survey->by_thread_object, object, note);
}

/* Passes over any other object. */
static bool add_parked(void *context, uint64_t object)
{
	struct survey *survey = context;
	if (int_map_get(&survey->by_thread_object, object) ||
	    !hotspot_object_field(survey->heap, object, &survey->fields.all[JAVA_THREAD_CONTINUATION]))
		return true;
	if (++survey->parked_count > survey->most_parked)
		return false;
	struct java_thread thread = {0, object, object, thread_notes_add(survey->notes, 0)};
	describe_virtual(survey, object, thread.note);
	vector_push(&survey->threads, thread);
	return true;
}

static void add_thread(void *context, uint64_t address)
{
	struct survey *survey = context;
	const struct hotspot *vm = survey->heap->vm;
	int32_t tid = hotspot_kernel_id(vm, address);
	if (tid <= 0 || thread_notes_find(survey->notes, tid))
		return;
	struct java_thread thread = {address,
	                             hotspot_get_object(survey->heap, address, HOTSPOT_THREAD_OBJECT),
	                             .note = thread_notes_add(survey->notes, tid)};
	thread.running = hotspot_get_object(survey->heap, address, HOTSPOT_THREAD_VIRTUAL) ?: thread.object;
	thread.note->name = name_of(survey, thread.object);
	vector_push(&survey->threads, thread);

	uint64_t locked[HOTSPOT_MOST_LOCKED_OBJECTS],
		stack_end = hotspot_get(vm, address, HOTSPOT_THREAD_STACK_BASE);
	uint64_t stack_size = hotspot_get(vm, address, HOTSPOT_THREAD_STACK_SIZE);
	for (size_t left = hotspot_locked_objects(survey->heap, address, locked); left; left--)
		int_map_set_pointer(&survey->by_locked_object, locked[left - 1], thread.note);
	int_map_set_pointer(&survey->by_id, hotspot_get(vm, address, HOTSPOT_THREAD_OWNER_ID), thread.note);
	int_map_set_pointer(&survey->by_thread_object, thread.object, thread.note);
	if (thread.running != thread.object)
		describe_virtual(survey, thread.running, thread.note);
	range_map_replace(&survey->by_address, (struct range){address, range_end(address, 1), thread.note});
	if (stack_size && stack_size < stack_end)
		range_map_replace(&survey->by_address,
		                  (struct range){stack_end - stack_size, stack_end, thread.note});
}

static struct thread_note *find(const struct int_map *notes, uint64_t key)
{
	return key ? int_map_get_pointer(notes, key) : NULL;
}

static struct lock_wait wait_to_enter(struct survey *survey, const struct java_thread *thread,
                                      uint64_t monitor)
{
	struct hotspot_owner owner = hotspot_monitor_owner(survey->heap, monitor);
	const struct range *range = range_map_find(&survey->by_address, owner.address);
	struct thread_note *holder =
		range ? range->owner : find(&survey->by_id, owner.id) ?: find(&survey->by_locked_object, owner.locked_object);
	/* It has just got the monitor. */
	if (holder == thread->note)
		return (struct lock_wait){0};
	return (struct lock_wait){LOCK_WAIT_MONITOR,
	                          hotspot_get_object(survey->heap, monitor, HOTSPOT_MONITOR_OBJECT),
	                          .holder = holder};
}

static struct lock_wait parked_wait(struct survey *survey, const struct java_thread *thread)
{
	uint64_t blocker = hotspot_object_field(survey->heap, thread->running, &survey->park_blocker);
	uint64_t owner = hotspot_object_field(survey->heap, blocker, &survey->exclusive_owner);
	struct thread_note *holder = find(&survey->by_thread_object, owner);
	/* A thread that has ended may never have unlocked it. */
	if (owner && !holder) {
		holder = thread_notes_add(survey->notes, 0);
		holder->name = name_of(survey, owner);
		int_map_set_pointer(&survey->by_thread_object, owner, holder);
	}
	return (struct lock_wait){blocker ? LOCK_WAIT_PARKED : LOCK_WAIT_NONE, blocker, .holder = holder};
}

/* From JDK 19 on, the status is in an object of its own. */
static bool is_blocked(struct survey *survey, uint64_t thread_object)
{
	uint64_t holder = hotspot_object_field(survey->heap, thread_object, &survey->holder);
	return hotspot_number_field(survey->heap, holder ?: thread_object,
	                            holder ? &survey->holder_status : &survey->status, sizeof(uint32_t)) &
	       BLOCKED_ON_MONITOR_ENTER;
}

static struct lock_wait find_wait(struct survey *survey, const struct java_thread *thread)
{
	uint64_t pending = hotspot_get(survey->heap->vm, thread->address, HOTSPOT_THREAD_PENDING_MONITOR);
	uint64_t waiting = hotspot_get(survey->heap->vm, thread->address, HOTSPOT_THREAD_WAITING_MONITOR);
	/* A thread that was notified must get its monitor back. */
	if (pending || (waiting && is_blocked(survey, thread->object)))
		return wait_to_enter(survey, thread, pending ?: waiting);
	if (waiting)
		return (struct lock_wait){LOCK_WAIT_NOTIFICATION,
		                          hotspot_get_object(survey->heap, waiting, HOTSPOT_MONITOR_OBJECT)};
	return parked_wait(survey, thread);
}

bool jvm_describe_threads(struct hotspot_heap *heap, struct hotspot_frame_slots slots,
                          struct hotspot_containers *containers, size_t most_parked,
                          struct thread_notes *notes)
{
	struct survey survey = {
		heap,
		notes,
		.most_parked = most_parked,
		.fields = hotspot_thread_fields(slots),
		.park_blocker = {"java/lang/Thread", "parkBlocker"},
		.status = {"java/lang/Thread", "threadStatus"},
		.holder = {"java/lang/Thread", "holder"},
		.holder_status = {"java/lang/Thread$FieldHolder", "threadStatus"},
		.exclusive_owner = {"java/util/concurrent/locks/AbstractOwnableSynchronizer",
	                            "exclusiveOwnerThread"},
	};
	hotspot_each_thread(heap->vm, add_thread, &survey);
	hotspot_each_contained_thread(heap, containers, add_parked, &survey);
	for (size_t i = 0; containers->registry_class && i < survey.threads.count; i++)
		hotspot_each_forked_thread(heap, containers, survey.threads.items[i].running, add_parked,
		                           &survey);
	vector_each (thread, &survey.threads) {
		struct buffer type = {0};
		thread->note->wait =
			thread->address ? find_wait(&survey, thread) : parked_wait(&survey, thread);
		hotspot_put_type(heap, thread->note->wait.object, &type);
		thread->note->wait.type = take_text(&type);
	}
	vector_free(&survey.threads);
	int_map_free(&survey.by_id);
	int_map_free(&survey.by_thread_object);
	int_map_free(&survey.by_locked_object);
	range_map_free(&survey.by_address);
	return survey.parked_count <= most_parked;
}
