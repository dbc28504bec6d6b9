#include "convert/backtrace/backtrace.h"
#include "convert/library/reader.h"
#include "convert/resolve/sample.h"

struct snapshot_reader {
	struct jitstack_reader reader;
	struct inspection inspection;
	struct backtraces backtraces;
	size_t next_backtrace;
};

static void read_backtrace(struct jitstack_reader *reader)
{
	struct snapshot_reader *own = (struct snapshot_reader *)reader;
	if (own->next_backtrace == own->backtraces.count) {
		reader_end(reader, NULL);
		return;
	}
	const struct backtrace *backtrace = &own->backtraces.items[own->next_backtrace++];
	vector_each (frame, &backtrace->frames)
		reader_add_frame(reader, frame->id, frame->address);
	reader->stack = (struct jitstack_stack){
		.end = walk_end_names[backtrace->physical.end],
		.pid = own->inspection.snapshot.pid,
		.tid = backtrace->tid,
		.thread = backtrace->thread,
		.event = "",
		.count = 1,
		.signal = backtrace->signal.number,
	};
}

static void release(struct jitstack_reader *reader)
{
	struct snapshot_reader *own = (struct snapshot_reader *)reader;
	backtraces_free(&own->backtraces);
	inspection_close(&own->inspection);
}

static struct jitstack_reader *open_snapshot(const char *core, int32_t pid,
                                             const struct jitstack_reader_options *options)
{
	struct snapshot_reader *own = reader_new(sizeof(*own), core, options);
	struct jitstack_reader *reader = &own->reader;
	struct error *error = inspection_open(&own->inspection, reader->path, pid, reader->symfs);
	error = error ?: core ? NULL : inspection_pause(&own->inspection);
	reader->read = read_backtrace;
	reader->release = release;
	reader->table = &own->inspection.symbolizer.table;
	reader->warnings = &own->inspection.warnings;
	if (error)
		reader_end(reader, error);
	else
		own->backtraces = backtraces_of_all(&own->inspection);
	return reader;
}

struct jitstack_reader *jitstack_reader_open_core(const char *path,
                                                  const struct jitstack_reader_options *options)
{
	return open_snapshot(path, 0, options);
}

struct jitstack_reader *jitstack_reader_open_process(int32_t pid,
                                                     const struct jitstack_reader_options *options)
{
	return open_snapshot(NULL, pid, options);
}
