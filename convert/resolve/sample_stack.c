#include "convert/resolve/sample_stack.h"

#include "convert/read/perf/stack_marks.h"

struct stack_copy {
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
	const struct process *process;
};

static bool read_stack_base(const struct process *process, uint64_t address, void *target, size_t size)
{
	vector_each (feed, &process->feeds)
		if (feed->source->journal &&
		    stack_index_read_base(&feed->source->journal->stacks, address, target, size))
			return true;
	return false;
}

static bool read_copy(void *context, uint64_t address, void *target, size_t size)
{
	const struct stack_copy *copy = context;
	uint64_t offset = address - copy->start;
	if (offset > copy->size || size > copy->size - offset)
		return read_stack_base(copy->process, address, target, size);
	/* Nearly every read is of one word, which a constant size makes a single instruction. */
	if (size == WORD_SIZE)
		memcpy(target, copy->bytes + offset, WORD_SIZE);
	else
		memcpy(target, copy->bytes + offset, size);
	return true;
}

/* sample_stack_read has reserved the room, so that each frame is built in place. */
static struct physical_frame *next_frame(struct physical_stack *stack)
{
	return &stack->frames.items[stack->frames.count++];
}

static inline void add_frame(struct physical_stack *stack, struct process *process,
                             const struct chain_entry *entry)
{
	struct physical_frame *frame = next_frame(stack);
	*frame = (struct physical_frame){.pc = entry->address,
	                                 .is_caller = entry->is_caller,
	                                 .in_kernel = entry->kind == ADDRESS_KERNEL};
	if (entry->kind == ADDRESS_USER)
		frame->place = process_locate(process, entry->address - entry->is_caller);
}

static void add_mark(struct physical_stack *stack, enum stack_mark mark)
{
	static const struct gap labels[MARK_COUNT] = {
		[MARK_KERNEL] = {"[kernel]", RUNTIME_KERNEL},
		[MARK_UNSAMPLED] = {UNSAMPLED_LABEL "]", RUNTIME_NATIVE},
		[MARK_UNSAMPLED_KERNEL] = {UNSAMPLED_LABEL ": kernel]", RUNTIME_KERNEL},
		[MARK_UNSAMPLED_THROTTLED] = {UNSAMPLED_LABEL ": throttled]", RUNTIME_NATIVE},
		[MARK_UNSAMPLED_LOST] = {UNSAMPLED_LABEL ": lost]", RUNTIME_NATIVE},
		[MARK_UNSAMPLED_PRIVILEGED] = {UNSAMPLED_LABEL ": privileged]", RUNTIME_NATIVE},
		[MARK_UNSAMPLED_NO_AGENT] = {UNSAMPLED_LABEL ": no agent]", RUNTIME_NATIVE},
	};
	if (mark == MARK_BORROWED) {
		vector_each (frame, &stack->frames)
			frame->place.approximate = true;
		return;
	}
	vector_push(&stack->frames, (struct physical_frame){stack_mark_address(mark), .in_kernel = true,
	                                                    .gap = &labels[mark]});
	if (mark >= MARK_UNSAMPLED)
		stack->end = END_ROOT;
}

static void add_callchain(struct physical_stack *stack, struct process *process,
                          const struct raw_sample *sample, bool with_user)
{
	for (size_t i = 0; i < sample->callchain_length; i++) {
		const struct chain_entry *entry = &sample->callchain[i];
		if (entry->kind == ADDRESS_MARK)
			add_mark(stack, stack_mark_at(entry->address));
		else if (with_user || entry->kind != ADDRESS_USER)
			add_frame(stack, process, entry);
	}
}

uint64_t sample_stack_read(struct physical_stack *stack, const struct raw_sample *sample,
                           struct process *process, struct walk_cache *cache)
{
	bool has_pc = sample->architecture && registers_have(&sample->registers, REGISTER_PC);
	uint64_t sp = has_pc ? registers_get(&sample->registers, REGISTER_SP) : 0;

	stack->frames.count = 0;
	vector_reserve(&stack->frames, sample->callchain_length + 1);
	stack->end = sample->has_callchain ? END_CALLCHAIN : END_NO_UNWIND_INFO;
	add_callchain(stack, process, sample, !sp);
	if (!stack->frames.count && sample->top.address && (!sp || sample->top.kind != ADDRESS_USER))
		add_frame(stack, process, &sample->top);
	if (sp) {
		struct stack_copy copy = {sp, sample->stack, sample->stack_size, process};
		struct memory memory = {read_copy, &copy};
		struct walk_target target = {process, &memory, sp + sample->stack_size, sample->stack_is_full,
		                             .architecture = sample->architecture};
		walk_stack(cache, &target, &sample->registers, stack);
	}
	return sp;
}
