#include "convert/profile/input.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/text.h"
#include "convert/profile/frame_label.h"
#include "convert/read/perf/stack_marks.h"

enum { LINES_PER_PROGRESS = 64 };

/* -1 for what is left to the reader of recordings. A named pipe is, since it cannot be opened twice. */
static int open_to_peek(const char *path)
{
	struct stat status;
	struct statfs system;
	if (text_equal(path, "-"))
		return dup(STDIN_FILENO);
	if (stat(path, &status) || statfs(path, &system) ||
	    (!S_ISREG(status.st_mode) && system.f_type != PIPEFS_MAGIC))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC);
}

static struct error *open_stored(struct input *input, int fd)
{
	struct stat status;
	struct error *error = stored_open(&input->stored, fd, input->name, &input->session.warnings);
	input->kind = input->stored.is_folded ? INPUT_FOLDED : INPUT_JSONL;
	input->fd = fd;
	input->table = &input->stored.table;
	input->events = &input->stored.events;
	input->run = &input->stored.run;
	input->stored_size = fstat(fd, &status) ? 0 : status.st_size;
	input->session.health.maker = input->stored.is_folded ? STORED_AS_FOLDED : STORED_AS_JSONL;
	return error;
}

static struct error *open_recording(struct input *input, const char *path)
{
	struct error *error = session_open(&input->session, path, input->session.options);
	if (error)
		return error;
	input->fd = input->session.source->file->fd;
	input->table = &input->session.resolver.symbolizer.table;
	input->events = &input->session.resolver.events;
	input->run = &input->session.source->provenance->run;
	return NULL;
}

struct error *input_open(struct input *input, const char *path, const struct input_options *options)
{
	*input = (struct input){.name = text_equal(path, "-") ? "standard input" : path,
	                        .session.options = &options->session,
	                        .selection.options = &options->selection,
	                        .shaping.options = options->shaping};
	AUTO_CLOSE int fd = open_to_peek(path);
	struct error *error = fd >= 0 && !starts_like_recording(fd) ? open_stored(input, fd_take(&fd))
	                                                            : open_recording(input, path);
	input->selection.table = input->shaping.table = input->table;
	input->selection.events = input->events;
	input->selection.run = input->run;
	return error;
}

void input_match_folded(struct input *input)
{
	input->session.resolver.symbolizer.native.detail = DETAIL_EMBEDDED;
	input->shaping.options.plumbing =
		MIN(input->shaping.options.plumbing, PLUMBING_FOLDED_IN_SIDE_STACKS);
}

static struct sample *next_stored(struct input *input)
{
	const struct text_file *file = &input->stored.file;
	bool (*on_progress)(uint64_t, uint64_t) = input->session.options->on_progress;
	if (on_progress && !(input->session.record_count++ % LINES_PER_PROGRESS) &&
	    !on_progress(input->stored_size ? gzoffset(file->stream) : 0, input->stored_size))
		return NULL;
	struct sample *sample = stored_next_sample(&input->stored);
	if (sample)
		health_add(&input->session.health, sample, events_find(input->events, sample->event).kind,
		           input->table);
	return sample;
}

/* By its label, so that stored profiles agree with their recordings. */
static bool is_unsampled_time(const struct sample *sample, const struct frame_table *table)
{
	return sample->frames.count == 1 &&
	       text_after(frame_name(table, frame_table_get(table, sample->frames.items->id)),
	                  UNSAMPLED_LABEL);
}

static void count_as_wall_time(struct input *input, struct sample *sample)
{
	if (!selection_wants_wall_time(input->selection.options) ||
	    !event_is_wall_time(events_find(input->events, sample->event).kind))
		return;
	sample->event = intern_string(&input->table->strings, WALL_EVENT);
	events_add(input->events, sample->event, EVENT_WALL);
}

const struct sample *input_next_sample(struct input *input)
{
	for (;;) {
		struct sample *sample = input->kind == INPUT_RECORDING ? session_next_sample(&input->session)
		                                                       : next_stored(input);
		if (!sample || input->selection.error)
			return NULL;
		if (selection_keeps(&input->selection, sample)) {
			sample->is_accounted = is_unsampled_time(sample, input->table);
			if (!input->skips_work)
				input->work = work_find(&input->work_finder, input->table, sample);
			count_as_wall_time(input, sample);
			shape_sample(&input->shaping, sample);
			return sample;
		}
	}
}

struct error *input_finish(struct input *input)
{
	input->session.health.advice_on_jit_files = input->session.resolver.space.files.advice;
	struct error *error = input->stored.file.error;
	input->stored.file.error = NULL;
	AUTO_FREE char *cause = error ? NULL : selection_finish(&input->selection);
	return cause ? error_new(input->name, "%s", cause) : error;
}

struct time_range input_time_range(const struct input *input)
{
	return selection_time_range(&input->selection);
}

enum run_extent input_extent(const struct input *input)
{
	return selection_has_range(input->selection.options) ? RUN_PART : input->run->extent;
}

char *input_describe(const struct input *input)
{
	AUTO_FREE char *health = health_describe(&input->session.health, input->table),
		       *left_out = selection_describe(&input->selection);
	return xformat("%s%s%s", health, left_out ? "\n" : "", left_out ?: "");
}

void input_close(struct input *input)
{
	selection_free(&input->selection);
	shaping_free(&input->shaping);
	work_finder_free(&input->work_finder);
	session_close(&input->session);
	stored_close(&input->stored);
	if (input->kind != INPUT_RECORDING)
		close(input->fd);
}

void input_options_free(struct input_options *options)
{
	session_options_free(&options->session);
	selection_options_free(&options->selection);
}
