#include "convert/profile/work.h"

#include "common/base/text.h"
#include "convert/profile/frame_label.h"

const char *const work_names[WORK_COUNT] = {
	[WORK_PROGRAM] = "program",         [WORK_COLLECTION] = "garbage collection",
	[WORK_COMPILATION] = "compilation", [WORK_LOADING] = "class loading",
	[WORK_KERNEL] = "kernel",
};

/* A verdict is a kind of work, or this for a frame that leaves the question to its callers. It is stored plus
 * 1. */
enum { ASK_CALLERS = WORK_COUNT };

enum work work_of_label(const char *name)
{
	for (enum work work = WORK_COLLECTION; *name == '[' && work < WORK_KERNEL; work++)
		if (text_equal(text_after(name + 1, work_names[work]) ?: "", "]"))
			return work;
	return WORK_PROGRAM;
}

static bool shows_work(const struct frame *frame, const char *name, enum work work)
{
	if (work_of_label(name) == work ||
	    text_list_matches(presentation_of(frame->runtime)->work[work].managed, name))
		return true;
	for (enum runtime_id id = 0; frame->runtime == RUNTIME_NATIVE && id < RUNTIME_COUNT; id++)
		if (text_list_matches(presentation_of(id)->work[work].native, name))
			return true;
	return false;
}

static unsigned judge_frame(const struct frame_table *table, const struct frame *frame)
{
	const struct presentation *presentation = presentation_of(frame->runtime);
	for (enum work work = WORK_COLLECTION; frame->name && work < WORK_KERNEL; work++)
		if (shows_work(frame, frame_name(table, frame), work))
			return work;
	bool is_program = presentation->runs_what_it_loads && frame->file &&
	                  !text_list_has_prefix_of(presentation->libraries.path_prefixes,
	                                           frame_table_text(table, frame->file));
	return is_program ? WORK_PROGRAM : ASK_CALLERS;
}

static enum work judge_thread(const char *name)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		for (enum work work = WORK_COLLECTION; work < WORK_KERNEL; work++)
			if (text_list_matches(presentation_of(id)->work[work].threads, name))
				return work;
	return WORK_PROGRAM;
}

static enum work find_in_stack(struct work_finder *finder, const struct frame_table *table,
                               const struct sample *sample)
{
	vector_each (frame, &sample->frames) {
		uint8_t *verdict = vector_slot(&finder->by_frame, frame->id);
		*verdict = *verdict ?: 1 + judge_frame(table, frame_table_get(table, frame->id));
		if (*verdict - 1 != ASK_CALLERS)
			return *verdict - 1;
	}
	uint8_t *verdict = vector_slot(&finder->by_thread, sample->thread);
	*verdict = *verdict ?: 1 + judge_thread(frame_table_text(table, sample->thread));
	return *verdict - 1;
}

enum work work_find(struct work_finder *finder, const struct frame_table *table, const struct sample *sample)
{
	enum work work = find_in_stack(finder, table, sample);
	bool is_in_kernel = sample->frames.count && !sample->wait &&
	                    frame_table_get(table, sample->frames.items->id)->runtime == RUNTIME_KERNEL;
	return work == WORK_PROGRAM && is_in_kernel ? WORK_KERNEL : work;
}

void work_finder_free(struct work_finder *finder)
{
	vector_free(&finder->by_frame);
	vector_free(&finder->by_thread);
}
