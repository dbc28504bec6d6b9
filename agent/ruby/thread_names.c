#include "agent/ruby/thread_names.h"

#include <stdatomic.h>
#include <unistd.h>

#include "agent/core/records.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/vm/cruby/cruby_threads.h"

/* Two threads in one slot cost only repeated records. */
enum { THREAD_SLOTS = 1 << 12 };
#define SAMPLES_AGE (20 * MILLISECOND)

static struct {
	_Atomic uint64_t key; /* of the thread and its name, which may be empty */
	_Atomic uint64_t time_seen;
	_Atomic int32_t tid;
} slots[THREAD_SLOTS];

static _Atomic int32_t main_tid;

void thread_name_note(const struct ruby_view *view, int32_t tid, uint64_t thread, struct buffer *text,
                      struct buffer *records)
{
	typeof(*slots) *slot = &slots[(uint32_t)tid % THREAD_SLOTS];
	text->size = 0;
	if (!cruby_put_thread_name(&view->vm, thread, text) && tid == main_tid)
		cruby_put_process_title(&view->vm, view->host->initial_stack, text);
	uint64_t key = hash_bytes(text->data, text->size, tid);
	uint64_t now = clock_now(), time_seen = atomic_exchange(&slot->time_seen, now);
	/* A sample is a moment older than its stack. Readers allow for that with a thread's first name. */
	uint64_t time = atomic_exchange(&slot->tid, tid) == tid ? MAX(time_seen + 1, now - SAMPLES_AGE) : now;
	if (atomic_exchange(&slot->key, key) != key)
		journal_put_thread_name(records, time, tid, buffer_string(text));
}

void thread_names_forget(void)
{
	main_tid = getpid();
	for (size_t i = 0; i < THREAD_SLOTS; i++)
		if (slots[i].tid)
			slots[i].key = slots[i].tid = 0;
}
