#include "agent/core/side_stacks/thread_state.h"

#include <stdatomic.h>
#include <string.h>

#include "agent/core/labels.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/jit/records.h"

/* Two threads in one slot cost only repeated records. */
enum { THREAD_SLOTS = 1 << 12 };
/* A sample is a moment older than its stack, so what is found with the stack counts from a little earlier. */
#define SAMPLES_AGE (20 * MILLISECOND)

static struct {
	_Atomic uint64_t name_key; /* of the thread and its name, which may be empty */
	_Atomic uint64_t time_seen;
	_Atomic int32_t tid;
	atomic_bool has_labels;
} slots[THREAD_SLOTS];

/* Readers take a record from before a thread's birth for an earlier thread's. A thread that is seen for the
 * first time may be very young, so its labels are noted for several ages. */
static void note_first_labels(struct thread_state state, uint64_t now)
{
	for (uint64_t age = SAMPLES_AGE; age >= 100 * MICROSECOND; age /= 4)
		labels_note_switch(state.tid, now - age, state.label_set);
}

void thread_state_note(struct thread_state state, struct buffer *records)
{
	typeof(*slots) *slot = &slots[(uint32_t)state.tid % THREAD_SLOTS];
	uint64_t now = clock_now(), since = atomic_exchange(&slot->time_seen, now) + 1;
	int32_t tid_seen = atomic_exchange(&slot->tid, state.tid);
	bool is_new = tid_seen != state.tid, had_labels = atomic_exchange(&slot->has_labels, state.label_set);
	if (is_new && state.label_set)
		note_first_labels(state, now);
	else if (state.label_set || had_labels || (is_new && tid_seen))
		labels_note_switch(state.tid, is_new ? now : since, state.label_set);

	if (!state.name)
		return;
	uint64_t key = hash_bytes(state.name, strlen(state.name), state.tid);
	if (atomic_exchange(&slot->name_key, key) != key)
		journal_put_thread_name(records, is_new ? now : MAX(since, now - SAMPLES_AGE), state.tid,
		                        state.name);
}

void thread_states_forget(void)
{
	for (size_t i = 0; i < THREAD_SLOTS; i++)
		if (slots[i].tid) {
			slots[i].tid = 0;
			slots[i].name_key = 0;
		}
}
