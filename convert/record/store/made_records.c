#include "convert/record/store/made_records.h"

#include <sys/mman.h>

#include "convert/read/perf/perf_encoding.h"
#include "convert/record/event.h"
#include "convert/unwind/walk.h"

enum { WORD = sizeof(uint64_t) };
/* These follow from the event's sample_type, in event.c. */
enum { SAMPLE_TASK_OFFSET = 3 * WORD, SAMPLE_WEIGHT_OFFSET = 5 * WORD, IDENTITY_SIZE = 3 * WORD };

static void put_task(struct buffer *out, int32_t pid, int32_t tid)
{
	buffer_put_u32(out, pid);
	buffer_put_u32(out, tid);
}

/* Every record but a sample ends in its thread, time and event. */
static void end_with_identity(struct buffer *out, size_t start, int32_t pid, int32_t tid, uint64_t time)
{
	buffer_align(out, WORD);
	put_task(out, pid, tid);
	buffer_put_u64(out, time);
	buffer_put_u64(out, ANY_EVENT);
	perf_record_end(out, start);
}

void put_mapping_record(struct buffer *out, const struct mapped_region *mapping, uint16_t mode, uint64_t time)
{
	const struct build_id *id = &mapping->build_id;
	int32_t tid = MAX(mapping->pid, 0);
	size_t start = perf_record_begin(out, PERF_RECORD_MMAP2,
	                                 mode | (id->size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
	                                         (mapping->executable ? 0 : PERF_RECORD_MISC_MMAP_DATA));
	put_task(out, mapping->pid, tid);
	buffer_put_u64(out, mapping->start);
	buffer_put_u64(out, mapping->size);
	buffer_put_u64(out, mapping->file_offset);
	if (id->size) {
		buffer_put(out, (uint8_t[4]){id->size}, 4);
		buffer_put(out, id->bytes, sizeof(id->bytes));
	} else {
		buffer_put_u32(out, mapping->major);
		buffer_put_u32(out, mapping->minor);
		buffer_put_u64(out, mapping->inode);
		buffer_put_u64(out, mapping->generation);
	}
	buffer_put_u32(out, PROT_READ | (mapping->executable ? PROT_EXEC : 0));
	buffer_put_u32(out, mapping->shared ? MAP_SHARED : MAP_PRIVATE);
	buffer_put_string(out, mapping->path);
	end_with_identity(out, start, mapping->pid, tid, time);
}

void put_marker_record(struct buffer *out, int32_t pid, const char *folder, const char *name, uint64_t time)
{
	AUTO_FREE char *path = xformat("%s/%s", folder, name);
	put_mapping_record(out,
	                   &(struct mapped_region){.pid = pid,
	                                           .start = AGENT_MARKER_ADDRESS,
	                                           .size = 1,
	                                           .executable = true,
	                                           .path = path},
	                   PERF_RECORD_MISC_USER, time);
}

void put_name_record(struct buffer *out, const struct task *task, bool is_exec, uint64_t time)
{
	size_t start = perf_record_begin(out, PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_task(out, task->pid, task->tid);
	buffer_put_string(out, task->name);
	end_with_identity(out, start, task->pid, task->tid, time);
}

void put_fork_record(struct buffer *out, int32_t parent, int32_t child, uint64_t time)
{
	const int32_t ids[] = {child, parent, child, parent};
	size_t start = perf_record_begin(out, PERF_RECORD_FORK, 0);
	buffer_put(out, ids, sizeof(ids));
	buffer_put_u64(out, time);
	end_with_identity(out, start, parent, parent, time);
}

void put_loss_record(struct buffer *out, uint64_t count, uint64_t time)
{
	size_t start = perf_record_begin(out, PERF_RECORD_LOST, 0);
	buffer_put_u64(out, ANY_EVENT);
	buffer_put_u64(out, count);
	end_with_identity(out, start, -1, -1, time);
}

static void put_stack(struct buffer *out, const void *stack, size_t size)
{
	buffer_put_u64(out, ALIGN_UP(size, WORD));
	if (!size)
		return;
	buffer_put(out, stack, size);
	buffer_align(out, WORD);
	buffer_put_u64(out, size);
}

static size_t begin_sample(struct buffer *out, uint16_t mode, uint64_t pc, int32_t pid, int32_t tid,
                           uint64_t time, uint64_t weight)
{
	size_t start = perf_record_begin(out, PERF_RECORD_SAMPLE, mode);
	buffer_put_u64(out, ANY_EVENT);
	buffer_put_u64(out, pc);
	put_task(out, pid, tid);
	buffer_put_u64(out, time);
	buffer_put_u64(out, weight);
	return start;
}

static void put_kernel_callchain(struct buffer *out, const struct buffer *borrowed, enum stack_mark mark)
{
	const uint64_t context = PERF_CONTEXT_KERNEL;
	size_t size = borrowed ? borrowed->size : sizeof(context);
	buffer_put_u64(out, size / WORD + 1);
	buffer_put(out, borrowed ? (const void *)borrowed->data : &context, size);
	buffer_put_u64(out, stack_mark_address(mark));
}

/* The padding counts as data, so that the next field is aligned. */
static void put_raw_data(struct buffer *out, const struct buffer *fields)
{
	buffer_put_u32(out, ALIGN_UP(sizeof(uint32_t) + fields->size, WORD) - sizeof(uint32_t));
	buffer_put(out, fields->data, fields->size);
	buffer_align(out, WORD);
}

void put_timer_sample(struct buffer *out, const struct timed_sample *timed)
{
	const struct timer_sample *sample = timed->sample;
	const struct buffer *borrowed = timed->borrowed_callchain;
	uint64_t pc =
		timed->in_kernel ? stack_mark_address(MARK_KERNEL) : sample->registers[SAMPLE_REGISTER_PC];
	size_t start = begin_sample(out, timed->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	                            pc, timed->pid, sample->tid, sample->time, sample->weight);
	if (timed->in_kernel)
		put_kernel_callchain(out, borrowed, borrowed ? MARK_BORROWED : MARK_KERNEL);
	else
		buffer_put_u64(out, 0);
	if (timed->fields)
		put_raw_data(out, timed->fields);
	buffer_put_u64(out, PERF_SAMPLE_REGS_ABI_64);
	buffer_put(out, sample->registers, sizeof(sample->registers));
	/* The copy stands between its room and its size, and the callchain may take some of that room. */
	size_t room = (PERF_RECORD_SIZE_LIMIT - (out->size - start)) / WORD * WORD - 2 * (size_t)WORD;
	put_stack(out, timed->stack, MIN(sample->stack_size, room));
	perf_record_end(out, start);
}

void put_unsampled_time(struct buffer *out, const struct unsampled_time *time)
{
	uint64_t mark = stack_mark_address(time->mark);
	size_t start = begin_sample(out, PERF_RECORD_MISC_KERNEL, mark, time->pid, time->tid, time->time,
	                            time->weight);
	put_kernel_callchain(out, NULL, time->mark);
	buffer_put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	put_stack(out, NULL, 0);
	perf_record_end(out, start);
}

void set_record_event(struct buffer *record, uint64_t id)
{
	bool is_sample = ((const struct perf_event_header *)record->data)->type == PERF_RECORD_SAMPLE;
	buffer_patch(record, is_sample ? PERF_RECORD_HEADER_SIZE : record->size - WORD, &id, sizeof(id));
}

void set_sample_weight(struct buffer *sample, uint64_t weight)
{
	buffer_patch(sample, SAMPLE_WEIGHT_OFFSET, &weight, sizeof(weight));
}

struct task record_writer(const struct perf_record *record)
{
	struct cursor fields = cursor_over(record->bytes, record->size, false);
	cursor_take(&fields,
	            record->type == PERF_RECORD_SAMPLE ? SAMPLE_TASK_OFFSET : record->size - IDENTITY_SIZE);
	struct task task = {(int32_t)cursor_u32(&fields)};
	task.tid = (int32_t)cursor_u32(&fields);
	return task;
}

/* glibc puts a thread's descriptor right above its stack. That has its own address in its first and third
 * word, but not in its second, as the head of an empty list would. */
size_t size_of_own_stack(const uint8_t *copy, size_t size, uint64_t sp)
{
	enum { ALIGNMENT = 64 };
	uint64_t words[3];
	for (size_t at = -sp % ALIGNMENT; at + sizeof(words) <= size; at += ALIGNMENT) {
		memcpy(words, copy + at, sizeof(words));
		if (words[0] == sp + at && words[1] != sp + at && words[2] == sp + at)
			return at;
	}
	return size;
}

void put_trimmed_sample(struct buffer *out, const struct perf_record *record,
                        const struct perf_sample *sample)
{
	size_t start = out->size;
	size_t stack_field = sample->user_state_span.start + WORD + cursor_left(&sample->registers);
	struct cursor registers = sample->registers;
	cursor_take(&registers, SAMPLE_REGISTER_SP * WORD);
	size_t size =
		size_of_own_stack(sample->stack.at, cursor_left(&sample->stack), cursor_u64(&registers));
	/* The backlog takes this memory over, so it gets no room to grow. */
	if (!out->capacity) {
		out->capacity = stack_field + size + 4 * (size_t)WORD;
		out->data = xreallocarray(NULL, out->capacity, 1);
	}
	buffer_put(out, record->bytes, stack_field);
	buffer_patch(out, start + offsetof(struct perf_event_header, misc), &record->misc,
	             sizeof(record->misc));
	put_stack(out, sample->stack.at, size);
	perf_record_end(out, start);
}

/* perf shows no more frames than this. It cannot name an agent's code, so the first such frame is the last.
 */
static void put_user_callchain(struct buffer *out, const struct physical_stack *stack)
{
	enum { MOST_FRAMES = 127 };
	size_t count = 0;
	vector_each (frame, &stack->frames) {
		if (frame->in_kernel)
			continue;
		if (!count)
			buffer_put_u64(out, PERF_CONTEXT_USER);
		buffer_put_u64(out, frame->pc);
		if (++count == MOST_FRAMES || (frame->place.code && frame->place.code->source->journal))
			return;
	}
}

void put_unwound_sample(struct buffer *out, const struct perf_record *record,
                        const struct perf_sample *sample, const struct physical_stack *stack)
{
	struct perf_span chain = sample->callchain_span, dropped = sample->user_state_span;
	size_t start = out->size;
	buffer_put(out, record->bytes, chain.end);
	put_user_callchain(out, stack);
	uint64_t length = (out->size - start - chain.start) / WORD - 1;
	buffer_patch(out, start + chain.start, &length, sizeof(length));
	buffer_put(out, record->bytes + chain.end, dropped.start - chain.end);
	buffer_put(out, record->bytes + dropped.end, record->size - dropped.end);
	perf_record_end(out, start);
}
