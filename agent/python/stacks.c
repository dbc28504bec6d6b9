#include "agent/python/stacks.h"

#include "agent/core/side_stacks/careful_memory.h"
#include "agent/core/side_stacks/side_walk.h"
#include "agent/core/side_stacks/signals.h"
#include "common/base/alloc.h"
#include "common/base/hash.h"
#include "common/vm/cpython/cpython_code.h"
#include "common/vm/cpython/cpython_objects.h"
#include "common/vm/cpython/cpython_threads.h"
#include "jitstack/journal.h"

enum { HINT_SLOTS = 1 << 12 };

static struct cpython host;
static _Atomic uint64_t hints[HINT_SLOTS]; /* see cpython_find_thread */
/* Pages that are never used take no memory. */
static struct cpython_frame frames_of_walks[MOST_SIDE_WALKS][MOST_SIDE_FRAMES];

/* The VM, read with care by one thread for a moment. It must not be copied. */
struct view {
	struct cpython vm;
	struct careful_reader reader;
	struct memory memory;
};

static void view_open(struct view *view, bool catches_faults)
{
	*view = (struct view){host, careful_reader_open(catches_faults)};
	view->memory = careful_memory(&view->reader);
	view->vm.memory = &view->memory;
}

static void view_close(struct view *view)
{
	careful_reader_close(&view->reader);
}

static uint64_t find_thread(const struct cpython *vm, uint64_t thread_pointer)
{
	_Atomic uint64_t *hint = &hints[hash_word(thread_pointer) % HINT_SLOTS];
	uint64_t thread = cpython_find_thread(vm, (struct cpython_thread_key){thread_pointer}, *hint);
	*hint = thread;
	return thread;
}

/* The detail is the line. */
static const struct known_function *find_function(struct side_walk *walk, const struct cpython *vm,
                                                  const struct cpython_place *place)
{
	struct known_function *function = function_cache_find(&walk->functions, place->key);
	if (!function->id) {
		walk->text.size = 0;
		cpython_put_string(vm, place->name, &walk->text);
		buffer_put_u8(&walk->text, 0);
		cpython_put_string(vm, place->file, &walk->text);
		function->id = function_id_note(&walk->text, place->first_line, &walk->records);
		function->detail = cpython_line(vm, place);
	}
	return function;
}

static void add_frame(struct side_walk *walk, const struct cpython *vm, const struct cpython_frame *frame)
{
	static const struct known_function unknown;
	struct cpython_place place;
	enum cpython_place_kind kind = cpython_find_place(vm, frame, &place);
	if (kind == CPYTHON_PLACE_SHIM)
		return;
	const struct known_function *function =
		kind == CPYTHON_PLACE_FOUND ? find_function(walk, vm, &place) : &unknown;
	side_walk_add(walk, (struct walked_frame){function->id, function->detail,
	                                          .entry_address = frame->entry_address});
}

/* The stack is empty if `thread` is 0, which keeps the sample from borrowing another one's. */
static void journal_stack(struct side_walk *walk, const struct cpython *vm, uint64_t thread)
{
	struct buffer frames = buffer_over((uint8_t *)frames_of_walks[walk->index], sizeof(*frames_of_walks));
	bool is_whole = cpython_read_frames(vm, thread, &frames, MOST_SIDE_FRAMES);
	size_t done = 0, count = BUFFER_COUNT(frames, struct cpython_frame);
	while (done < count && side_walk_may_go_on(walk))
		add_frame(walk, vm, &frames_of_walks[walk->index][done++]);
	walk->stack.flags |= is_whole && done == count ? 0 : JOURNAL_STACK_IS_CUT;
	walk->text.size = 0;
	cpython_put_thread_name(vm, &frames, &walk->text);
	side_walk_finish(walk, 0, walk->text.size ? buffer_string(&walk->text) : NULL);
}

void stacks_init(const struct cpython *vm)
{
	host = *vm;
	host.memory = NULL;
}

void journal_python_stack(const ucontext_t *interrupted, bool is_unpaired)
{
	CLEANUP(view_close) struct view view;
	view_open(&view, signals_catch_faults(interrupted));
	uint64_t thread = find_thread(&view.vm, own_thread_pointer());
	struct side_walk *walk = side_walk_of_self(interrupted, is_unpaired);
	if (!walk)
		return;
	walk->stack.flags |= cpython_is_collecting(&view.vm, thread) ? JOURNAL_STACK_IS_COLLECTING : 0;
	journal_stack(walk, &view.vm, thread);
}

enum blocked_state journal_blocked_stack(const struct blocked_thread *blocked)
{
	CLEANUP(signals_restore_mask) sigset_t mask = signals_unblock_faults();
	CLEANUP(view_close) struct view view;
	view_open(&view, signals_catch_faults(NULL));
	uint64_t thread = find_thread(&view.vm, blocked->thread_pointer);
	struct side_walk *walk = blocked->pc ? side_walk_of_blocked(blocked) : NULL;
	if (walk)
		journal_stack(walk, &view.vm, thread);
	return thread ? BLOCKED_WITH_SIDE_STACK : BLOCKED_WITHOUT_SIDE_STACK;
}
