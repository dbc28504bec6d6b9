#include "agent/v8/async_callers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/labels.h"
#include "agent/core/writer.h"
#include "agent/v8/heap/heap_api.h"
#include "agent/v8/probed_memory.h"
#include "common/arch/host.h"
#include "common/base/alloc.h"
#include "common/vm/v8/v8_awaits.h"
#include "common/vm/v8/v8_code_map.h"
#include "common/vm/v8/v8_strings.h"

/* What labels.js puts before the labels, and after each key and value. */
#define LABELS_MARK "jitstack labels\x1f"
enum { LABEL_SEPARATOR = 0x1f, LABELS_SIZE = 4096 };
enum { MOST_CALLERS = 128, LONGEST_JOURNALLED_FRAME = 16, STACK_RECORD_HEAD = 64 };

struct chain {
	bool is_in_microtask, is_cut;
	uint32_t label_set, count;
	struct {
		uint64_t method;
		uint32_t bytecode_offset;
	} callers[MOST_CALLERS];
};

struct isolate_thread {
	struct isolate_thread *next;
	const struct v8 *vm;
	void *isolate;
	struct v8_roots roots;
	int32_t tid;
	/* The heap cannot be read while the collector moves objects, so the chain is taken before. */
	atomic_bool is_collecting;
	struct chain before_collection;
	_Atomic uint64_t last_seen;
	atomic_bool had_labels;
	/* A signal that interrupts the reading may find the labels locked, so it leaves them to that. */
	atomic_bool is_being_read;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct isolate_thread *threads;
static pthread_key_t own_thread;
static atomic_bool has_key;

static void put_labels(const struct v8 *vm, uint64_t receiver, struct buffer *pairs)
{
	uint8_t bytes[LABELS_SIZE];
	struct buffer text = buffer_over(bytes, sizeof(bytes));
	size_t mark = strlen(LABELS_MARK);
	if (!v8_put_string(vm, receiver, &text) || text.size < mark ||
	    memcmp(bytes, LABELS_MARK, mark) != 0 || bytes[text.size - 1] != LABEL_SEPARATOR)
		return;
	for (size_t i = mark; i < text.size; i++)
		buffer_put_u8(pairs, bytes[i] == LABEL_SEPARATOR ? '\0' : bytes[i]);
}

/* The receivers are the innermost first. An inner label replaces an outer one. */
static uint32_t find_label_set(const struct v8 *vm, const uint64_t *receivers, size_t count)
{
	uint8_t bytes[LABELS_SIZE];
	struct buffer pairs = buffer_over(bytes, sizeof(bytes));
	while (count--)
		put_labels(vm, receivers[count], &pairs);
	return pairs.size && !pairs.failed ? labels_add_from_handler((const char *)bytes, pairs.size) : 0;
}

static void read_chain(const struct isolate_thread *thread, struct chain *chain)
{
	struct probed_pages pages = {0};
	struct memory memory = probed_memory(&pages);
	struct v8 vm = *thread->vm;
	struct v8_awaits awaits;
	struct v8_script script;
	uint64_t receivers[MOST_CALLERS + 1];
	vm.memory = &memory;
	chain->count = chain->label_set = chain->is_cut = false;
	chain->is_in_microtask =
		v8_awaits_start(&awaits, &vm, &thread->roots, (uintptr_t)thread->isolate, receivers);
	for (struct v8_async_call call; v8_awaits_next(&awaits, &call);) {
		awaits.is_uncertain = !v8_function_script(&vm, call.function, &script);
		chain->is_cut = chain->count == MOST_CALLERS;
		if (awaits.is_uncertain || chain->is_cut)
			break;
		chain->callers[chain->count].method =
			function_id(&vm, thread->isolate, call.function, &script);
		chain->callers[chain->count].bytecode_offset = call.bytecode_offset;
		receivers[++chain->count] = call.receiver;
	}
	if (awaits.is_uncertain)
		chain->count = 0;
	else
		chain->label_set = find_label_set(&vm, receivers, chain->count + 1);
}

static void put_stack(struct buffer *out, int32_t tid, uint64_t pc, uint64_t sp, const struct chain *chain)
{
	size_t start = record_begin(out, JOURNAL_STACK, clock_now());
	buffer_put_u32(out, tid);
	buffer_put_u64(out, pc);
	buffer_put_u64(out, sp);
	buffer_put_u8(out, chain->is_cut ? JOURNAL_STACK_IS_CUT : 0);
	buffer_put_u32(out, 0);
	size_t frames = out->size;
	for (size_t i = 0; i < chain->count; i++) {
		buffer_put_u8(out, 0);
		buffer_put_uleb(out, chain->callers[i].method);
		buffer_put_uleb(out, chain->callers[i].bytecode_offset);
	}
	buffer_patch_u32(out, frames - sizeof(uint32_t), out->size - frames);
	record_end(out, start);
}

/* The sample is a moment older than this, so its labels count from when the thread was last seen. */
static void note_labels(struct isolate_thread *thread, uint32_t set)
{
	uint64_t since = atomic_exchange(&thread->last_seen, clock_now()) + 1;
	if (atomic_exchange(&thread->had_labels, set) || set)
		labels_note_switch(thread->tid, since, set);
}

/* An empty chain is journalled too, or the sample would be paired with the next at the same place. True if it
 * wrote a stack. */
static bool journal_chain(struct isolate_thread *thread, uint64_t pc, uint64_t sp)
{
	uint8_t bytes[STACK_RECORD_HEAD + MOST_CALLERS * LONGEST_JOURNALLED_FRAME];
	struct buffer record = buffer_over(bytes, sizeof(bytes));
	struct chain fresh;
	const struct chain *chain = thread->is_collecting ? &thread->before_collection : &fresh;
	bool is_nested = atomic_exchange(&thread->is_being_read, true);
	if (chain == &fresh)
		read_chain(thread, &fresh);
	if (!is_nested) {
		note_labels(thread, chain->label_set);
		thread->is_being_read = false;
	}
	if (!chain->is_in_microtask)
		return false;
	put_stack(&record, thread->tid, pc, sp, chain);
	writer_journal_from_handler(&record);
	return true;
}

void async_callers_on_sample(const ucontext_t *context, bool is_unpaired)
{
	struct isolate_thread *thread = has_key ? pthread_getspecific(own_thread) : NULL;
	if (thread)
		journal_chain(thread, context_pc(context), context_sp(context));
}

enum blocked_state async_callers_on_blocked_thread(const struct blocked_thread *blocked)
{
	pthread_mutex_lock(&lock);
	struct isolate_thread *thread = threads;
	while (thread && thread->tid != blocked->tid)
		thread = thread->next;
	bool has_stack = thread && blocked->pc && journal_chain(thread, blocked->pc, blocked->sp);
	pthread_mutex_unlock(&lock);
	return has_stack ? BLOCKED_WITH_SIDE_STACK : BLOCKED_WITHOUT_SIDE_STACK;
}

static void before_collection(void *isolate, enum v8_collection kind, int flags, void *context)
{
	struct isolate_thread *thread = context;
	read_chain(thread, &thread->before_collection);
	thread->is_collecting = true;
}

static void after_collection(void *isolate, enum v8_collection kind, int flags, void *context)
{
	((struct isolate_thread *)context)->is_collecting = false;
}

static void make_key(void)
{
	has_key = !pthread_key_create(&own_thread, NULL);
}

void async_callers_add_thread(const struct v8_host *host, void *isolate, const struct v8_roots *roots)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, make_key);
	struct isolate_thread *thread = has_key && roots->scripts && !pthread_getspecific(own_thread)
	                                        ? malloc(sizeof(*thread))
	                                        : NULL;
	if (!thread)
		return;
	*thread = (struct isolate_thread){
		NULL, &host->vm, isolate, *roots, (int32_t)syscall(SYS_gettid), .last_seen = clock_now()};
	if (pthread_setspecific(own_thread, thread)) {
		free(thread);
		return;
	}
	heap_api.add_prologue(isolate, before_collection, thread, V8_EACH_COLLECTION);
	heap_api.add_epilogue(isolate, after_collection, thread, V8_EACH_COLLECTION);
	pthread_mutex_lock(&lock);
	thread->next = threads;
	threads = thread;
	pthread_mutex_unlock(&lock);
}

void async_callers_remove_thread(void)
{
	struct isolate_thread *thread = has_key ? pthread_getspecific(own_thread) : NULL;
	if (!thread)
		return;
	pthread_setspecific(own_thread, NULL);
	pthread_mutex_lock(&lock);
	struct isolate_thread **link = &threads;
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	pthread_mutex_unlock(&lock);
	if (thread->had_labels)
		labels_note_switch(thread->tid, thread->last_seen + 1, 0);
	heap_api.remove_prologue(thread->isolate, before_collection, thread);
	heap_api.remove_epilogue(thread->isolate, after_collection, thread);
	free(thread);
}
