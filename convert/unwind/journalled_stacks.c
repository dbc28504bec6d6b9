#include "convert/unwind/journalled_stacks.h"

#include "convert/unwind/async_callers.h"

/* As many as an agent writes, each with an entry. A damaged journal's frames may call each other in a circle.
 */
enum { MOST_SHARED_FRAMES = 1 << 15 };

static void add_frame(struct side_stack *side, struct journal *journal, const struct journalled_frame *frame,
                      uint64_t time)
{
	if (!(frame->flags & JOURNAL_FRAME_IS_ENTRY))
		vector_push(&side->frames,
		            (struct side_frame){journal_method(journal, frame->method_id, time), frame->line,
		                                frame->flags});
	else if (side->frames.count)
		vector_last(&side->frames)->entry_address = frame->method_id;
}

static void add_shared_frames(struct side_stack *side, struct journal *journal, uint64_t id, uint64_t time)
{
	const struct shared_frame *shared;
	for (size_t i = 0; i < MOST_SHARED_FRAMES && (shared = stack_index_frame(&journal->stacks, id));
	     i++, id = shared->caller)
		add_frame(side, journal, &shared->frame, time);
	side->is_cut |= id != 0;
}

static bool read_stack(struct side_joiner *joiner, struct journal *journal, struct stack_query query)
{
	struct side_stack *side = &joiner->stack;
	uint64_t offset = stack_index_find(&journal->stacks, query, &side->is_approximate);
	struct record record;
	struct journalled_stack stored;
	if (!offset || !framed_file_read(&journal->framed, offset, &joiner->record, &record) ||
	    !journal_parse_stack(&record, &stored))
		return false;
	side->frames.count = 0;
	side->is_cut = stored.flags & JOURNAL_STACK_IS_CUT;
	side->is_collecting = stored.flags & JOURNAL_STACK_IS_COLLECTING;
	for (struct journalled_frame frame; journalled_stack_next(&stored, &frame);)
		add_frame(side, journal, &frame, record.time);
	add_shared_frames(side, journal, stored.leaf, record.time);
	return true;
}

/* A compiled frame's entry has its pc. An interpreted one has a second entry, with its method and place. The
 * thread's nearest record is of no use, since that may be of another virtual thread. */
static void join_heap_frames(struct side_joiner *joiner, struct process *process,
                             const struct code_source *source, struct stack_query query,
                             struct physical_stack *stack)
{
	bool is_approximate;
	uint64_t offset = stack_index_find(&source->journal->stacks, query, &is_approximate);
	struct record record;
	struct journalled_stack stored;
	if (is_approximate || !stack->frames.count ||
	    !framed_file_read(&source->journal->framed, offset, &joiner->record, &record) ||
	    !journal_parse_stack(&record, &stored))
		return;
	VECTOR(struct heap_frame) frames = {0};
	for (struct journalled_frame entry; journalled_stack_next(&stored, &entry);)
		if (entry.flags & JOURNAL_FRAME_IS_COMPILED)
			vector_push(&frames, (struct heap_frame){entry.method_id});
		else if (frames.count)
			*vector_last(&frames) =
				(struct heap_frame){vector_last(&frames)->pc, entry.method_id, entry.line};
	runtime_table[source->runtime]->add_heap_frames(process, frames.items, frames.count, stack);
	vector_free(&frames);
}

/* A forked child has its parent's stack addresses, so it must not look in the feeds that it inherited. */
void join_side_stack(struct side_joiner *joiner, struct process *process, const struct raw_sample *sample,
                     uint64_t sp, struct physical_stack *stack)
{
	vector_each (feed, &process->feeds) {
		struct journal *journal = feed->source->journal;
		enum runtime_id runtime = feed->source->runtime;
		const struct side_stack_kind *kind = runtime_table[runtime]->side_stack;
		if (!journal || feed->only_pid || !journal->stacks.by_thread.count)
			continue;
		struct stack_query query = {sample->tid,
		                            process_source_time(process, feed->source),
		                            physical_stack_user_pc(stack),
		                            sp,
		                            sample->is_unsignalled,
		                            sample->event->kind == EVENT_ALLOC ||
		                                    sample->event->kind == EVENT_LIVE};
		if (runtime_table[runtime]->add_heap_frames && may_have_own_note(sample))
			join_heap_frames(joiner, process, feed->source, query, stack);
		if (!kind || !read_stack(joiner, journal, query))
			continue;
		struct place anchor = {0};
		if (kind->anchor_fact)
			anchor = process_locate(process, vm_fact(&journal->description, kind->anchor_fact));
		joiner->stack.runtime = runtime;
		if (runtime_table[runtime]->resumes_async_call)
			join_async_callers(&joiner->stack, stack);
		else
			interleave(&joiner->interleaver,
			           side_join_find(&joiner->interleaver, runtime, anchor), &joiner->stack,
			           stack);
		return;
	}
}

void side_joiner_free(struct side_joiner *joiner)
{
	interleaver_free(&joiner->interleaver);
	vector_free(&joiner->stack.frames);
	buffer_free(&joiner->record);
}
