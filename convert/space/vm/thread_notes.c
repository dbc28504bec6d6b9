#include "convert/space/vm/thread_notes.h"

#include "common/base/alloc.h"

struct thread_note *thread_notes_add(struct thread_notes *notes, int32_t tid)
{
	struct thread_note *note = int_map_get_pointer(&notes->by_tid, tid);
	if (note)
		return note;
	note = vector_push(&notes->all, xmemdup(&(struct thread_note){tid}, sizeof(*note)));
	if (tid)
		int_map_set_pointer(&notes->by_tid, tid, note);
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

/* A thread waits for one holder at most, so a walk that meets its own trail has found a new cycle. */
void thread_notes_find_deadlocks(struct thread_notes *notes)
{
	CLEANUP(int_map_free) struct int_map reached_from = {0};
	uint32_t count = 0;
	vector_each (start, &notes->all) {
		struct thread_note *note = *start;
		for (; note && !int_map_get(&reached_from, (uintptr_t)note); note = note->wait.holder)
			int_map_set_pointer(&reached_from, (uintptr_t)note, start);
		if (!note || int_map_get_pointer(&reached_from, (uintptr_t)note) != start)
			continue;
		for (count++; note && !note->deadlock; note = note->wait.holder)
			note->deadlock = count;
	}
}

void thread_notes_free(struct thread_notes *notes)
{
	vector_each (note, &notes->all) {
		free((*note)->name);
		free((*note)->virtual_name);
		free((*note)->wait.type);
		vector_free(&(*note)->heap_frames);
		free(*note);
	}
	vector_free(&notes->all);
	int_map_free(&notes->by_tid);
}
