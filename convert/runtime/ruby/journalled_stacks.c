#include "convert/runtime/ruby/journalled_stacks.h"

static bool read_stack(struct ruby_joiner *joiner, struct journal *journal, struct stack_query query)
{
	struct ruby_stack *ruby = &joiner->stack;
	uint64_t offset = stack_index_find(&journal->stacks, query, &ruby->is_approximate);
	struct record record;
	struct journalled_stack stored;
	if (!offset || !framed_file_read(&journal->framed, offset, &joiner->record, &record) ||
	    !journal_parse_stack(&record, &stored))
		return false;
	ruby->frames.count = 0;
	ruby->is_cut = stored.flags & JOURNAL_STACK_IS_CUT;
	for (struct journalled_frame frame; journalled_stack_next(&stored, &frame);)
		vector_push(&ruby->frames,
		            (struct ruby_frame){journal_method(journal, frame.method_id, record.time),
		                                frame.line, frame.flags});
	return true;
}

static uint64_t user_pc(const struct physical_stack *stack)
{
	vector_each (frame, &stack->frames)
		if (!frame->in_kernel)
			return frame->pc;
	return 0;
}

/* A forked child has its parent's stack addresses, so it must not look in the feeds that it inherited. */
void join_ruby_stack(struct ruby_joiner *joiner, struct process *process, int32_t tid, uint64_t sp,
                     struct physical_stack *stack)
{
	vector_each (feed, &process->feeds) {
		struct journal *journal = feed->source->journal;
		if (feed->source->runtime != RUNTIME_RUBY || !journal || feed->only_pid)
			continue;
		struct stack_query query = {tid, process_source_time(process, feed->source), user_pc(stack),
		                            sp};
		if (read_stack(joiner, journal, query)) {
			struct place eval_main = process_locate(
				process, vm_fact(&journal->description, JOURNAL_FACT_RUBY_EVAL_MAIN));
			interleave(&joiner->interleaver, eval_main, &joiner->stack, stack);
			return;
		}
	}
}

void ruby_joiner_free(struct ruby_joiner *joiner)
{
	interleaver_free(&joiner->interleaver);
	vector_free(&joiner->stack.frames);
	buffer_free(&joiner->record);
}
