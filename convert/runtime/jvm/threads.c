#include "convert/runtime/jvm/threads.h"

#include <inttypes.h>

#include "common/base/range_map.h"
#include "common/base/vector.h"
#include "common/vm/hotspot/hotspot_threads.h"

/* A bit of a thread's status, as JVMTI defines it. */
enum { BLOCKED_ON_MONITOR_ENTER = 0x400 };

struct java_thread {
	uint64_t address;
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
	struct hotspot_java_field name, park_blocker, status, holder, holder_status, exclusive_owner;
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
	hotspot_put_string(survey->heap, hotspot_object_field(survey->heap, thread_object, &survey->name),
	                   &name);
	return take_text(&name);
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
	int_map_set_pointer(&survey->by_thread_object, thread.running, thread.note);
	range_map_replace(&survey->by_address, (struct range){address, range_end(address, 1), thread.note});
	if (stack_size && stack_size < stack_end)
		range_map_replace(&survey->by_address,
		                  (struct range){stack_end - stack_size, stack_end, thread.note});
}

static const struct thread_note *find(const struct int_map *notes, uint64_t key)
{
	return key ? int_map_get_pointer(notes, key) : NULL;
}

static void set_holder(struct lock_wait *wait, const struct thread_note *holder)
{
	wait->holder_tid = holder->tid;
	wait->holder = holder->name ? xstrdup(holder->name) : NULL;
}

static struct lock_wait wait_to_enter(struct survey *survey, const struct java_thread *thread,
                                      uint64_t monitor)
{
	struct lock_wait wait = {LOCK_WAIT_MONITOR,
	                         hotspot_get_object(survey->heap, monitor, HOTSPOT_MONITOR_OBJECT)};
	struct hotspot_owner owner = hotspot_monitor_owner(survey->heap, monitor);
	const struct range *range = range_map_find(&survey->by_address, owner.address);
	const struct thread_note *holder =
		range ? range->owner : find(&survey->by_id, owner.id) ?: find(&survey->by_locked_object, owner.locked_object);
	/* It has just got the monitor. */
	if (holder == thread->note)
		return (struct lock_wait){0};
	if (holder)
		set_holder(&wait, holder);
	else if (owner.id) /* a virtual thread that is not mounted, as Thread.toString has it */
		wait.holder = xformat("#%" PRIu64, owner.id);
	return wait;
}

static struct lock_wait wait_parked(struct survey *survey, uint64_t blocker)
{
	struct lock_wait wait = {LOCK_WAIT_PARKED, blocker};
	uint64_t owner = hotspot_object_field(survey->heap, blocker, &survey->exclusive_owner);
	const struct thread_note *holder = find(&survey->by_thread_object, owner);
	if (holder)
		set_holder(&wait, holder);
	else
		wait.holder = name_of(survey, owner);
	return wait;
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
	uint64_t blocker = hotspot_object_field(survey->heap, thread->running, &survey->park_blocker);
	return blocker ? wait_parked(survey, blocker) : (struct lock_wait){0};
}

void jvm_describe_threads(struct hotspot_heap *heap, struct thread_notes *notes)
{
	struct survey survey = {
		heap,
		notes,
		.name = {"java/lang/Thread", "name"},
		.park_blocker = {"java/lang/Thread", "parkBlocker"},
		.status = {"java/lang/Thread", "threadStatus"},
		.holder = {"java/lang/Thread", "holder"},
		.holder_status = {"java/lang/Thread$FieldHolder", "threadStatus"},
		.exclusive_owner = {"java/util/concurrent/locks/AbstractOwnableSynchronizer",
	                            "exclusiveOwnerThread"},
	};
	hotspot_each_thread(heap->vm, add_thread, &survey);
	vector_each (thread, &survey.threads) {
		struct buffer type = {0};
		thread->note->wait = find_wait(&survey, thread);
		hotspot_put_type(heap, thread->note->wait.object, &type);
		thread->note->wait.type = take_text(&type);
	}
	vector_free(&survey.threads);
	int_map_free(&survey.by_id);
	int_map_free(&survey.by_thread_object);
	int_map_free(&survey.by_locked_object);
	range_map_free(&survey.by_address);
}
