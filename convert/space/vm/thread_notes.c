#include "convert/space/vm/thread_notes.h"

#include "common/base/alloc.h"

struct thread_note *thread_notes_add(struct thread_notes *notes, int32_t tid)
{
	struct thread_note *note = int_map_get_pointer(&notes->by_tid, tid);
	if (!note)
		int_map_set_pointer(&notes->by_tid, tid,
		                    note = xmemdup(&(struct thread_note){tid}, sizeof(*note)));
	return note;
}

void thread_notes_set_name(struct thread_notes *notes, int32_t tid, const char *name)
{
	if (!*name)
		return;
	struct thread_note *note = thread_notes_add(notes, tid);
	free(note->name);
	note->name = xstrdup(name);
}

const struct thread_note *thread_notes_find(const struct thread_notes *notes, int32_t tid)
{
	return int_map_get_pointer(&notes->by_tid, tid);
}

static struct thread_note *holder_of(const struct thread_notes *notes, const struct thread_note *note)
{
	return note->wait.holder_tid ? int_map_get_pointer(&notes->by_tid, note->wait.holder_tid) : NULL;
}

/* A thread waits for one holder at most, so a walk that meets its own trail has found a new cycle. */
void thread_notes_find_deadlocks(struct thread_notes *notes)
{
	CLEANUP(int_map_free) struct int_map reached_from = {0};
	uint32_t count = 0;
	int_map_each (struct thread_note, start, &notes->by_tid) {
		struct thread_note *note = start;
		for (; note && !int_map_get(&reached_from, note->tid); note = holder_of(notes, note))
			int_map_set_pointer(&reached_from, note->tid, start);
		if (!note || int_map_get_pointer(&reached_from, note->tid) != start)
			continue;
		for (count++; !note->deadlock; note = holder_of(notes, note))
			note->deadlock = count;
	}
}

static void free_note(void *pointer)
{
	struct thread_note *note = pointer;
	free(note->name);
	free(note->wait.type);
	free(note->wait.holder);
	free(note);
}

void thread_notes_free(struct thread_notes *notes)
{
	int_map_free_pointers(&notes->by_tid, free_note);
}
