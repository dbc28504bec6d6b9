#include "agent/core/side_stacks/side_walk.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/side_stacks/signals.h"
#include "agent/core/side_stacks/thread_state.h"
#include "agent/core/writer.h"
#include "common/arch/host.h"

enum { FRAMES_PER_TIME_CHECK = 16 };

/* Pages that are never used take no memory. */
static struct workspace {
	atomic_bool is_taken;
	struct side_walk walk;
	uint8_t text[4 * FUNCTION_TEXT_SIZE], records[4 * FUNCTION_TEXT_SIZE];
	struct walked_frame frames[MOST_SIDE_FRAMES];
} workspaces[MOST_SIDE_WALKS];

static struct shared_frames shared_frames;

static struct side_walk *begin(struct walked_stack stack, uint64_t thread_pointer)
{
	for (size_t i = 0; i < MOST_SIDE_WALKS && writer_is_active(); i++) {
		struct workspace *work = &workspaces[i];
		if (atomic_exchange(&work->is_taken, true))
			continue;
		stack.frames = work->frames;
		work->walk.stack = stack;
		work->walk.thread_pointer = thread_pointer;
		work->walk.text = buffer_over(work->text, sizeof(work->text));
		work->walk.records = buffer_over(work->records, sizeof(work->records));
		work->walk.index = i;
		work->walk.time = (struct walk_time){0};
		return &work->walk;
	}
	return NULL;
}

struct side_walk *side_walk_of_self(const ucontext_t *interrupted, bool is_unpaired)
{
	struct walked_stack stack = {(int32_t)syscall(SYS_gettid), clock_now(), context_pc(interrupted),
	                             context_sp(interrupted), is_unpaired ? JOURNAL_STACK_IS_UNPAIRED : 0};
	struct side_walk *walk = begin(stack, own_thread_pointer());
	if (walk)
		walk->time = walk_time_begin();
	return walk;
}

struct side_walk *side_walk_of_blocked(const struct blocked_thread *thread)
{
	return begin((struct walked_stack){thread->tid, clock_now(), thread->pc, thread->sp},
	             thread->thread_pointer);
}

bool side_walk_may_go_on(struct side_walk *walk)
{
	return walk->stack.count < MOST_SIDE_FRAMES &&
	       (!walk->time.start || walk->stack.count % FRAMES_PER_TIME_CHECK ||
	        walk_time_is_left(&walk->time));
}

void side_walk_add(struct side_walk *walk, struct walked_frame frame)
{
	workspaces[walk->index].frames[walk->stack.count++] = frame;
	if (walk->records.size > walk->records.capacity / 2)
		writer_journal_from_handler(&walk->records);
}

void side_walk_finish(struct side_walk *walk, uint32_t label_set, const char *name)
{
	shared_frames_put_stack(&shared_frames, &walk->stack, &walk->records, writer_journal_from_handler);
	thread_state_note((struct thread_state){walk->stack.tid, label_set, name}, &walk->records);
	writer_journal_from_handler(&walk->records);
	if (walk->time.start)
		walk_time_end(&walk->time);
	workspaces[walk->index].is_taken = false;
}

void side_walks_forget_names(void)
{
	function_ids_forget();
	shared_frames_forget(&shared_frames);
}

void side_walks_forget(void)
{
	side_walks_forget_names();
	thread_states_forget();
}

void side_walks_note_fork(void)
{
	signals_note_fork();
	for (size_t i = 0; i < MOST_SIDE_WALKS; i++)
		if (workspaces[i].is_taken)
			workspaces[i].is_taken = false;
}
