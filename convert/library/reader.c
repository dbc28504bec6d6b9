#include "convert/library/reader.h"

#include <string.h>

static char *copy_if_set(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

void *reader_new(size_t size, const char *path, const struct jitstack_reader_options *given)
{
	struct jitstack_reader_options options = {0};
	if (given)
		memcpy(&options, given, MIN(given->struct_size, sizeof(options)));
	struct jitstack_reader *reader = xcalloc(1, size);
	reader->path = copy_if_set(path);
	reader->symfs = copy_if_set(options.symfs);
	reader->jit_dir = copy_if_set(options.jit_dir);
	return reader;
}

void reader_end(struct jitstack_reader *reader, struct error *error)
{
	reader->has_ended = true;
	reader->error = error ? error_into_text(error) : NULL;
}

static struct jitstack_frame *public_frame(const struct frame_table *table, const struct frame *frame)
{
	struct jitstack_frame made = {
		.name = frame_name(table, frame),
		.signature = frame_table_text(table, frame->signature),
		.file = frame_table_text(table, frame->file),
		.module = frame_table_text(table, frame->module),
		.tier = frame_table_text(table, frame->tier),
		.runtime = runtime_name(frame->runtime),
		.kind = frame_kind_names[frame->kind],
		.line = frame->line,
		.column = frame->column,
		.approximate = frame->approximate,
	};
	return xmemdup(&made, sizeof(made));
}

void reader_add_frame(struct jitstack_reader *reader, uint32_t id, uint64_t address)
{
	struct jitstack_frame **known = vector_slot(&reader->known_frames, id);
	*known = *known ?: public_frame(reader->table, frame_table_get(reader->table, id));
	vector_push(&reader->frames, *known);
	vector_push(&reader->addresses, address);
}

const struct jitstack_stack *jitstack_reader_next(struct jitstack_reader *reader)
{
	reader->frames.count = reader->addresses.count = 0;
	if (!reader->has_ended)
		reader->read(reader);
	reader->stack.frames = reader->frames.items;
	reader->stack.addresses = reader->addresses.items;
	reader->stack.frame_count = reader->frames.count;
	return reader->has_ended ? NULL : &reader->stack;
}

const char *jitstack_reader_error(const struct jitstack_reader *reader)
{
	return reader->error;
}

const char *jitstack_reader_warning(const struct jitstack_reader *reader, size_t index)
{
	const struct intern_table *texts = &reader->warnings->texts;
	return index < intern_count(texts) ? intern_text(texts, index + 1) : NULL;
}

void jitstack_reader_close(struct jitstack_reader *reader)
{
	reader->release(reader);
	vector_each (frame, &reader->known_frames)
		free(*frame);
	vector_free(&reader->known_frames);
	vector_free(&reader->frames);
	vector_free(&reader->addresses);
	free(reader->path);
	free(reader->symfs);
	free(reader->jit_dir);
	free(reader->error);
	free(reader);
}
