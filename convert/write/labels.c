#include "convert/write/labels.h"

#include "common/base/text.h"
#include "convert/symbol/names.h"

static uint32_t intern_label(struct labels *labels, const char *text)
{
	AUTO_FREE char *plain = escaped(text, labels->use);
	return intern_string(&labels->texts, plain);
}

/* A frame with no name of its own is told from others by where it is. */
static uint32_t make_frame_label(struct labels *labels, const struct frame_table *table,
                                 const struct frame *frame)
{
	const char *name = frame_name(table, frame), *module = frame_table_text(table, frame->module);
	AUTO_FREE char *text = NULL;
	if (!frame->name && frame->module)
		text = *module == '[' ? xstrdup(module) : xformat("[%s]", module);
	else if (frame->file && frame->start_line && text_equal(name, V8_ANONYMOUS))
		text = xformat("%s %s:%u", name, path_last_part(frame_table_text(table, frame->file)),
		               frame->start_line);
	return intern_label(labels, text ?: name);
}

void labels_of_sample(struct labels *labels, const struct frame_table *table, const struct sample *sample)
{
	uint32_t *event = vector_slot(&labels->by_string, sample->event);
	*event = *event ?: intern_label(labels, frame_table_text(table, sample->event));
	labels->first_event = labels->first_event ?: *event;
	labels->has_several_events |= *event != labels->first_event;
	labels->path.count = 0;
	vector_push(&labels->path, *event);
	if (sample->end == END_TRUNCATED || !sample->frames.count)
		vector_push(&labels->path, intern_string(&labels->texts,
		                                         sample->frames.count ? "[truncated]" : "[unknown]"));
	for (size_t i = sample->frames.count; i-- > 0;) {
		uint32_t id = sample->frames.items[i].id, *label = vector_slot(&labels->by_frame, id);
		*label = *label ?: make_frame_label(labels, table, frame_table_get(table, id));
		vector_push(&labels->path, *label);
	}
}

void labels_free(struct labels *labels)
{
	intern_free(&labels->texts);
	vector_free(&labels->by_frame);
	vector_free(&labels->by_string);
	vector_free(&labels->path);
}
