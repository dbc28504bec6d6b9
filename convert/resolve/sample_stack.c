#include "convert/resolve/sample_stack.h"

#include "convert/read/perf/stack_marks.h"

/* The kernel shortens a copy to keep its record under 64 KB, by at most the size of the other fields. */
enum { LONGEST_OTHER_FIELDS = 4096 };

struct stack_copy {
	uint64_t start;
	struct cursor bytes;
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
	uint64_t offset = address - copy->start, length = cursor_left(&copy->bytes);
	if (offset > length || size > length - offset)
		return read_stack_base(copy->process, address, target, size);
	/* Nearly every read is of one word, which a constant size makes a single instruction. */
	if (size == WORD_SIZE)
		memcpy(target, copy->bytes.at + offset, WORD_SIZE);
	else
		memcpy(target, copy->bytes.at + offset, size);
	return true;
}

/* NULL unless the event's samples have stack copies that can be unwound. */
static const struct architecture *unwound_architecture(const struct perf_header *header,
                                                       const struct perf_event *event)
{
	const uint64_t needed = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if ((event->sample_type & needed) != needed || header->swap)
		return NULL;
	return architecture_of_perf_registers(perf_header_text(header, PERF_FEATURE_ARCH),
	                                      event->user_registers);
}

bool event_can_be_unwound(const struct perf_header *header, const struct perf_event *event)
{
	return unwound_architecture(header, event);
}

static void add_frame(struct physical_stack *stack, struct process *process, uint64_t context, uint64_t pc,
                      bool is_caller)
{
	struct physical_frame frame = {
		.pc = pc, .is_caller = is_caller, .in_kernel = context == PERF_CONTEXT_KERNEL};
	/* A guest's or a hypervisor's addresses mean nothing in this machine's tables. */
	if (context == PERF_CONTEXT_USER)
		frame.place = process_locate(process, pc - is_caller);
	vector_push(&stack->frames, frame);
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

static uint64_t context_of_mode(unsigned mode)
{
	if (mode == PERF_RECORD_MISC_KERNEL)
		return PERF_CONTEXT_KERNEL;
	return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN ? PERF_CONTEXT_USER
	                                                                                 : PERF_CONTEXT_GUEST;
}

/* Each context's first address is where it was interrupted; the others are return addresses. */
static void add_callchain(struct physical_stack *stack, struct process *process, struct cursor chain,
                          uint64_t context, bool with_user)
{
	for (bool is_caller = false; cursor_left(&chain);) {
		uint64_t entry = cursor_u64(&chain);
		if (entry == PERF_CALLCHAIN_USER_DEFERRED)
			break;
		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			context = entry;
			is_caller = false;
		} else if (stack_mark_at(entry) != MARK_COUNT) {
			add_mark(stack, stack_mark_at(entry));
		} else if (entry && (with_user || context != PERF_CONTEXT_USER)) {
			add_frame(stack, process, context, entry, is_caller);
			is_caller = true;
		}
	}
}

bool sample_copy_is_full(const struct perf_record *record, const struct perf_sample *sample)
{
	size_t length = cursor_left(&sample->stack);
	return length >= record->event->stack_copy_size ||
	       length + LONGEST_OTHER_FIELDS >= PERF_RECORD_SIZE_LIMIT;
}

uint64_t sample_stack_read(struct physical_stack *stack, const struct perf_record *record,
                           const struct perf_sample *sample, struct process *process,
                           struct walk_cache *cache)
{
	struct registers registers = {0};
	uint64_t context = context_of_mode(perf_record_mode(record));
	const struct architecture *architecture =
		unwound_architecture(process->files->origin->header, record->event);
	if (architecture && sample->register_abi == PERF_SAMPLE_REGS_ABI_64)
		registers =
			registers_from_perf(architecture, record->event->user_registers, sample->registers);
	uint64_t sp = registers_have(&registers, REGISTER_PC) ? registers_get(&registers, REGISTER_SP) : 0;

	stack->frames.count = 0;
	stack->end = cursor_left(&sample->callchain) ? END_CALLCHAIN : END_NO_UNWIND_INFO;
	add_callchain(stack, process, sample->callchain, context, !sp);
	if (!stack->frames.count && sample->ip && (!sp || context != PERF_CONTEXT_USER))
		add_frame(stack, process, context, sample->ip, false);
	if (sp) {
		struct stack_copy copy = {sp, sample->stack, process};
		struct memory memory = {read_copy, &copy};
		struct walk_target target = {process, &memory, sp + cursor_left(&sample->stack),
		                             sample_copy_is_full(record, sample),
		                             .architecture = architecture};
		walk_stack(cache, &target, &registers, stack);
	}
	return sp;
}
