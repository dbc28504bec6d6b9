#include "convert/resolve/sample_stack.h"

#include "convert/read/perf/stack_marks.h"

struct stack_copy {
	uint64_t start;
	const uint8_t *bytes;
	size_t size;
	struct sample_walker *walker;
};

static bool read_stack_base(const struct process *process, uint64_t address, void *target, size_t size)
{
	vector_each (feed, &process->feeds)
		if (feed->source->journal &&
		    stack_index_read_base(&feed->source->journal->stacks, address, target, size))
			return true;
	return false;
}

bool stack_rest_read(const struct stack_rest *rest, uint64_t address, void *target, size_t size)
{
	uint64_t offset = address - rest->start;
	if (offset > rest->size || size > rest->size - offset)
		return false;
	memcpy(target, rest->bytes + offset, size);
	return true;
}

static bool read_past_copy(const struct stack_copy *copy, uint64_t address, void *target, size_t size)
{
	struct sample_walker *walker = copy->walker;
	if (read_stack_base(walker->process, address, target, size))
		return true;
	bool is_in_rest = walker->rest && address >= copy->start &&
	                  stack_rest_read(walker->rest, address, target, size);
	walker->has_used_rest |= is_in_rest;
	return is_in_rest;
}

static bool read_copy(void *context, uint64_t address, void *target, size_t size)
{
	const struct stack_copy *copy = context;
	uint64_t offset = address - copy->start;
	if (offset > copy->size || size > copy->size - offset)
		return read_past_copy(copy, address, target, size);
	/* Nearly every read is of one word, which a constant size makes a single instruction. */
	if (size == WORD_SIZE)
		memcpy(target, copy->bytes + offset, WORD_SIZE);
	else
		memcpy(target, copy->bytes + offset, size);
	return true;
}

/* read_unwalked has cleared the room for all frames at once, which is much faster than for each. */
static inline void add_frame(struct physical_stack *stack, struct process *process,
                             const struct chain_entry *entry)
{
	struct physical_frame *frame = &stack->frames.items[stack->frames.count++];
	frame->pc = entry->address;
	frame->is_caller = entry->is_caller;
	frame->in_kernel = entry->kind == ADDRESS_KERNEL;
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

static void read_unwalked(struct physical_stack *stack, const struct raw_sample *sample,
                          struct process *process, bool with_user)
{
	stack->frames.count = 0;
	vector_reserve(&stack->frames, sample->callchain_length + 1);
	memset(stack->frames.items, 0, (sample->callchain_length + 1) * sizeof(*stack->frames.items));
	stack->end = sample->has_callchain ? END_CALLCHAIN : END_NO_UNWIND_INFO;
	add_callchain(stack, process, sample, with_user);
	if (!stack->frames.count && sample->top.address && (with_user || sample->top.kind != ADDRESS_USER))
		add_frame(stack, process, &sample->top);
}

void sample_stack_read_kernel(struct physical_stack *stack, const struct raw_sample *sample,
                              struct process *process)
{
	read_unwalked(stack, sample, process, false);
}

uint64_t sample_stack_read(struct physical_stack *stack, const struct raw_sample *sample,
                           struct sample_walker *walker)
{
	bool has_pc = sample->architecture && registers_have(&sample->registers, REGISTER_PC);
	uint64_t sp = has_pc ? registers_get(&sample->registers, REGISTER_SP) : 0;
	read_unwalked(stack, sample, walker->process, !sp);
	walker->has_used_rest = false;
	if (!sp)
		return 0;
	const struct stack_rest *rest = walker->rest;
	struct stack_copy copy = {sp, sample->stack, sample->stack_size, walker};
	struct memory memory = {read_copy, &copy};
	struct walk_target target = {walker->process,
	                             &memory,
	                             rest ? rest->start + rest->size : sp + sample->stack_size,
	                             sample->stack_is_full,
	                             .architecture = sample->architecture,
	                             .trail = walker->trail};
	walk_stack(walker->cache, &target, &sample->registers, stack);
	return sp;
}
