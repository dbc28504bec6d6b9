#include "convert/resolve/waits.h"

struct slot {
	VECTOR(struct sample_frame) frames;
	VECTOR(struct sample_label) labels;
	enum walk_end end;
	enum wait_kind kind;
};

struct thread_slots {
	struct slot slots[SLOT_NONE];
	bool has_run_managed_code;
};

/* The kernel frames of a sample of CPU time say nothing of where the thread was preempted. */
static struct slot *keep_stack(struct waits *waits, enum stack_slot index, const struct sample *sample,
                               const struct frame_table *table)
{
	struct thread_slots *thread = int_map_get_pointer(&waits->threads, sample->tid);
	if (!thread)
		int_map_set_pointer(&waits->threads, sample->tid, thread = xcalloc(1, sizeof(*thread)));
	struct slot *slot = &thread->slots[index];
	slot->frames.count = slot->labels.count = 0;
	slot->end = sample->end;
	vector_each (label, &sample->labels)
		vector_push(&slot->labels, *label);
	vector_each (frame, &sample->frames) {
		enum runtime_id runtime = frame_table_get(table, frame->id)->runtime;
		thread->has_run_managed_code |= runtime != RUNTIME_NATIVE && runtime != RUNTIME_KERNEL;
		if (index != SLOT_RUNNING || runtime != RUNTIME_KERNEL)
			vector_push(&slot->frames,
			            (struct sample_frame){frame->id, .address = frame->address});
	}
	return slot;
}

static uint32_t as_approximate(struct waits *waits, struct frame_table *table, uint32_t id)
{
	uint32_t *known = vector_slot(&waits->approximate_frames, id);
	if (!*known)
		*known = frame_table_approximate(table, id) + 1;
	return *known - 1;
}

/* A VM's own threads wake at intervals, and that holds up nothing even if they are late. */
static enum wait_kind kind_of_wait(struct wait_fields wait, const struct thread_slots *thread,
                                   const struct slot *slot)
{
	enum wait_kind kind = slot && slot->kind ? slot->kind : WAIT_OTHER;
	if (wait.flags & WAIT_IS_FOR_PROCESSOR)
		return kind == WAIT_IDLE && !thread->has_run_managed_code ? WAIT_IDLE : WAIT_RUNNABLE;
	return wait.flags & WAIT_IS_FOR_GLOBAL_LOCK ? WAIT_GVL : kind;
}

/* Without a stack, the sample keeps the label that it came with. */
static void give_stack(struct waits *waits, struct wait_fields wait, struct sample *sample,
                       struct frame_table *table)
{
	const struct thread_slots *thread = int_map_get_pointer(&waits->threads, sample->tid);
	const struct slot *slot = thread && wait.slot < SLOT_NONE ? &thread->slots[wait.slot] : NULL;
	sample->wait = kind_of_wait(wait, thread, slot);
	if (!slot || !slot->frames.count)
		return;
	sample->end = slot->end;
	sample->frames.count = 0;
	vector_each (frame, &slot->frames) {
		vector_push(&sample->frames, *frame);
		if (wait.flags & WAIT_STACK_IS_BORROWED)
			vector_last(&sample->frames)->id = as_approximate(waits, table, frame->id);
	}
	/* A wait's start is only estimated, and a runtime may learn of labels only with a stack. */
	sample->labels.count = 0;
	vector_each (label, &slot->labels)
		vector_push(&sample->labels, *label);
}

bool waits_complete(struct waits *waits, const struct raw_sample *raw, struct sample *sample,
                    struct frame_table *table)
{
	struct wait_fields wait = raw->wait;
	sample->wait = WAIT_NONE;
	if (raw->event->kind != EVENT_OFF_CPU) {
		if (waits->are_recorded && raw->event->kind == EVENT_CPU_TIME && !is_unsampled(raw))
			keep_stack(waits, SLOT_RUNNING, sample, table);
		return true;
	}
	waits->are_recorded = true;
	if (wait.flags & WAIT_THREAD_HAS_ENDED) {
		waits_note_exit(waits, sample->tid);
		return false;
	}
	if (wait.flags & WAIT_FIELDS_ARE_OF_STACK) {
		if (wait.slot < SLOT_NONE && !is_unsampled(raw))
			keep_stack(waits, wait.slot, sample, table)->kind =
				wait_kind_of(&waits->kinds, table, sample, wait.call);
		return false;
	}
	if (wait.slot == SLOT_OWN)
		sample->wait = wait_kind_of(&waits->kinds, table, sample, wait.call);
	else
		give_stack(waits, wait, sample, table);
	sample->time = wait.start;
	return true;
}

static void free_thread(void *context)
{
	struct thread_slots *thread = context;
	for (size_t i = 0; thread && i < ARRAY_SIZE(thread->slots); i++) {
		vector_free(&thread->slots[i].frames);
		vector_free(&thread->slots[i].labels);
	}
	free(thread);
}

void waits_note_exit(struct waits *waits, int32_t tid)
{
	free_thread(int_map_get_pointer(&waits->threads, tid));
	int_map_set(&waits->threads, tid, 0);
}

void waits_free(struct waits *waits)
{
	int_map_free_pointers(&waits->threads, free_thread);
	wait_kinds_free(&waits->kinds);
	vector_free(&waits->approximate_frames);
}
