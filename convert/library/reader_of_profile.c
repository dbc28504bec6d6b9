#include "convert/library/reader.h"
#include "convert/profile/input.h"

struct profile_reader {
	struct jitstack_reader reader;
	struct input_options options;
	struct input input;
};

static void read_sample(struct jitstack_reader *reader)
{
	struct profile_reader *own = (struct profile_reader *)reader;
	const struct sample *sample = input_next_sample(&own->input);
	if (!sample) {
		reader_end(reader, input_finish(&own->input));
		return;
	}
	vector_each (frame, &sample->frames)
		reader_add_frame(reader, frame->id, frame->address);
	reader->stack = (struct jitstack_stack){
		.end = walk_end_names[sample->end],
		.pid = sample->pid,
		.tid = sample->tid,
		.thread = frame_table_text(reader->table, sample->thread),
		.event = frame_table_text(reader->table, sample->event),
		.time = sample->time,
		.weight = sample->weight,
		.count = sample->count,
	};
}

static void release(struct jitstack_reader *reader)
{
	struct profile_reader *own = (struct profile_reader *)reader;
	input_close(&own->input);
	input_options_free(&own->options);
}

struct jitstack_reader *jitstack_reader_open(const char *path, const struct jitstack_reader_options *options)
{
	struct profile_reader *own = reader_new(sizeof(*own), path, options);
	struct jitstack_reader *reader = &own->reader;
	struct session_options *session = &own->options.session;
	session->needs = (struct symbol_needs){true, DETAIL_DEBUG_FILES};
	session->search.symfs = reader->symfs;
	if (reader->jit_dir)
		vector_push(&session->search.jit_dirs, reader->jit_dir);
	struct error *error = input_open(&own->input, reader->path, &own->options);
	reader->read = read_sample;
	reader->release = release;
	reader->table = own->input.table;
	reader->warnings = &own->input.session.warnings;
	if (error)
		reader_end(reader, error);
	return reader;
}
