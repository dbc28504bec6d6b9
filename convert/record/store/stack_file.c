#include "convert/record/store/stack_file.h"

enum { ZSTD_LEVEL = 1 };

struct latest_stack {
	struct physical_frame *items; /* outermost first */
	size_t count, capacity;
};

/* A frame is encoded twice if it is new: as a key with its owners' addresses, and then for the file. */
struct frame_encoder {
	struct stack_file *file;
	struct process *process;
	struct buffer *out;
};

void stack_file_start(struct stack_file *file, int fd, uint64_t id, struct kept_code *kept)
{
	*file = (struct stack_file){zstd_writer_start(fd, ZSTD_LEVEL), kept};
	buffer_put_u32(&file->unwritten, STACKS_MAGIC);
	buffer_put_u32(&file->unwritten, STACKS_VERSION);
	buffer_put_u64(&file->unwritten, id);
}

/* Refers to an owner. Returns true if it is new, and the caller must define it. */
static bool put_owner(const struct frame_encoder *encoder, const void *owner, enum stored_owner_kind kind)
{
	struct stack_file *file = encoder->file;
	if (encoder->out == &file->key) {
		buffer_put_u64(encoder->out, (uintptr_t)owner);
		return false;
	}
	uint64_t number = int_map_get(&file->owners, (uintptr_t)owner);
	buffer_put_uleb(encoder->out, number);
	if (number != STORED_DEFINITION)
		return false;
	int_map_set(&file->owners, (uintptr_t)owner, file->owners.count + 1);
	buffer_put_u8(encoder->out, kind);
	return true;
}

static void put_source_and_time(struct buffer *out, const struct code_source *source, uint64_t time)
{
	uint64_t start = source ? source->dump->framed.time : 0;
	buffer_put_uleb(out, start);
	buffer_put_uleb(out, time - start);
}

static void put_code(const struct frame_encoder *encoder, const struct code *code)
{
	if (!put_owner(encoder, code, STORED_CODE))
		return;
	put_source_and_time(encoder->out, code->source, code->entry->time);
	buffer_put_uleb(encoder->out, code->address);
	kept_code_add_load(encoder->file->kept, code);
}

static void put_method(const struct frame_encoder *encoder, const struct method *method)
{
	if (!put_owner(encoder, method, STORED_METHOD))
		return;
	const struct code_source *source = NULL;
	uint64_t time = 0;
	vector_each (feed, &encoder->process->feeds)
		if (feed->source->journal && journal_method_time(feed->source->journal, method, &time))
			source = feed->source;
	put_source_and_time(encoder->out, source, time);
	buffer_put_uleb(encoder->out, method->id);
	if (source)
		kept_code_add_method(encoder->file->kept, source, method->id, time);
}

static void put_label(const struct frame_encoder *encoder, const void *owner, struct gap label)
{
	if (!put_owner(encoder, owner, STORED_LABEL))
		return;
	buffer_put_string(encoder->out, runtime_name(label.runtime));
	buffer_put_string(encoder->out, label.label);
}

static void put_frame(const struct frame_encoder *encoder, const struct physical_frame *frame, uint32_t flags)
{
	struct buffer *out = encoder->out;
	const struct place *place = &frame->place;
	buffer_put_uleb(out, flags);
	if (flags & STORED_HAS_CODE) {
		put_code(encoder, place->code);
		buffer_put_uleb(out, place->offset);
		buffer_put_sleb(out, (int64_t)(frame->pc - place->code->address - place->offset));
	} else {
		buffer_put_uleb(out, frame->pc);
	}
	if (frame->method)
		put_method(encoder, frame->method);
	if (frame->method || is_side_frame(frame))
		buffer_put_sleb(out, frame->position);
	if (is_side_frame(frame)) {
		put_label(encoder, runtime_table[frame->side_runtime], (struct gap){"", frame->side_runtime});
		buffer_put_u8(out, frame->side_flags);
	}
	if (frame->gap)
		put_label(encoder, frame->gap, *frame->gap);
}

static bool has_journal(const struct process *process)
{
	vector_each (feed, &process->feeds)
		if (feed->source->journal)
			return true;
	return false;
}

/* The folder keeps no timeline of an agent's code, so frames name their load. Other JITs may write their
 * files late, and readers look their code up themselves. */
static uint32_t place_flags(struct process *process, const struct physical_frame *frame)
{
	const struct place *place = &frame->place;
	uint32_t approximate = place->approximate ? STORED_IS_APPROXIMATE : 0;
	if (place->code && place->code->entry && has_journal(process))
		return STORED_HAS_CODE | approximate;
	if (is_side_frame(frame) || (!place->code && !place->module && has_journal(process)))
		return (place->mapped ? STORED_IS_MAPPED : 0) | approximate;
	struct place found = process_locate(process, frame->pc - frame->is_caller);
	return STORED_BY_ADDRESS | (found.approximate ? 0 : approximate) |
	       (place->offset != found.offset ? STORED_FOLLOWS_NO_CALL : 0);
}

static void put_frame_number(struct stack_file *file, struct process *process,
                             const struct physical_frame *frame)
{
	uint32_t flags = place_flags(process, frame) | (frame->is_caller ? STORED_IS_CALLER : 0) |
	                 (frame->method ? STORED_HAS_METHOD : 0) | (frame->gap ? STORED_HAS_GAP : 0) |
	                 (is_side_frame(frame) ? STORED_IS_SIDE_FRAME : 0) |
	                 (frame->is_replaced ? STORED_IS_REPLACED : 0);
	file->key.size = 0;
	put_frame(&(struct frame_encoder){file, process, &file->key}, frame, flags);
	uint32_t known = intern_count(&file->frames),
		 number = intern(&file->frames, file->key.data, file->key.size);
	buffer_put_uleb(&file->stack, number > known ? STORED_DEFINITION : number);
	if (number > known)
		put_frame(&(struct frame_encoder){file, process, &file->stack}, frame, flags);
}

static bool is_same_frame(const struct physical_frame *a, const struct physical_frame *b)
{
	return a->pc == b->pc && a->method == b->method && a->position == b->position &&
	       a->place.code == b->place.code && a->place.module == b->place.module &&
	       a->place.offset == b->place.offset && a->place.mapped == b->place.mapped &&
	       a->place.approximate == b->place.approximate && a->is_caller == b->is_caller &&
	       a->is_replaced == b->is_replaced && a->side_runtime == b->side_runtime &&
	       a->side_flags == b->side_flags && a->gap == b->gap;
}

static void put_frames(struct stack_file *file, struct process *process, int32_t tid,
                       const struct physical_frame *root, size_t count)
{
	struct latest_stack *latest = int_map_get_pointer(&file->threads, (uint32_t)tid);
	if (!latest)
		int_map_set_pointer(&file->threads, (uint32_t)tid, latest = xcalloc(1, sizeof(*latest)));
	size_t shared = 0;
	while (shared < MIN(count, latest->count) && is_same_frame(root - shared, &latest->items[shared]))
		shared++;
	buffer_put_uleb(&file->stack, shared);
	vector_reserve(latest, count);
	for (latest->count = shared; latest->count < count; latest->count++) {
		latest->items[latest->count] = *(root - latest->count);
		put_frame_number(file, process, root - latest->count);
	}
}

void stack_file_add(struct stack_file *file, struct process *process, int32_t tid,
                    const struct physical_stack *stack, uint8_t flags)
{
	size_t in_kernel = 0;
	while (in_kernel < stack->frames.count && stack->frames.items[in_kernel].in_kernel)
		in_kernel++;
	file->stack.size = 0;
	buffer_put_u8(&file->stack, flags | stack->end);
	if (in_kernel < stack->frames.count)
		put_frames(file, process, tid, vector_last(&stack->frames), stack->frames.count - in_kernel);
	buffer_put_uleb(&file->unwritten, file->stack.size);
	buffer_put(&file->unwritten, file->stack.data, file->stack.size);
	if (file->key.failed || file->stack.failed || file->unwritten.failed)
		alloc_fail();
}

static void free_latest_stack(void *latest)
{
	if (latest)
		vector_free((struct latest_stack *)latest);
	free(latest);
}

void stack_file_note_exit(struct stack_file *file, int32_t tid)
{
	free_latest_stack(int_map_get_pointer(&file->threads, (uint32_t)tid));
	int_map_set(&file->threads, (uint32_t)tid, 0);
}

void stack_file_flush(struct stack_file *file, bool is_last)
{
	if (file->unwritten.size || is_last)
		zstd_writer_add(&file->writer, file->unwritten.data, file->unwritten.size,
		                is_last ? ZSTD_e_end : ZSTD_e_flush);
	file->unwritten.size = 0;
}

void stack_file_close(struct stack_file *file)
{
	zstd_writer_close(&file->writer);
	intern_free(&file->frames);
	int_map_free(&file->owners);
	int_map_free_pointers(&file->threads, free_latest_stack);
	BUFFERS_FREE(&file->key, &file->stack, &file->unwritten);
}
