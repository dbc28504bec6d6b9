#include "convert/write/labels.h"

#include "convert/profile/frame_label.h"
#include "convert/write/waits.h"

static uint32_t intern_label(struct labels *labels, const char *text)
{
	AUTO_FREE char *plain = escaped(text, labels->use);
	return intern_string(&labels->texts, plain);
}

static uint32_t make_frame_label(struct labels *labels, const struct frame_table *table,
                                 const struct frame *frame)
{
	AUTO_FREE char *text = frame_label(table, frame);
	return intern_label(labels, text);
}

void labels_of_sample(struct labels *labels, const struct frame_table *table, const struct sample *sample)
{
	uint32_t *event = vector_slot(&labels->by_string, sample->event);
	*event = *event ?: intern_label(labels, frame_table_text(table, sample->event));
	labels->first_event = labels->first_event ?: *event;
	labels->has_several_events |= *event != labels->first_event;
	sum_add_sample(vector_slot(&labels->sums, *event), sample);
	labels->path.count = 0;
	vector_push(&labels->path, *event);
	if (sample->end == END_TRUNCATED || !sample->frames.count)
		vector_push(&labels->path,
		            intern_string(&labels->texts,
		                          sample->frames.count ? TRUNCATED_LABEL : UNKNOWN_LABEL));
	for (size_t i = sample->frames.count; i-- > 0;) {
		uint32_t id = sample->frames.items[i].id, *label = vector_slot(&labels->by_frame, id);
		*label = *label ?: make_frame_label(labels, table, frame_table_get(table, id));
		vector_push(&labels->path, *label);
	}
	AUTO_FREE char *wait = sample->wait ? wait_label(sample->wait) : NULL;
	if (wait || sample->type)
		vector_push(&labels->path,
		            intern_label(labels, wait ?: frame_table_text(table, sample->type)));
}

void labels_free(struct labels *labels)
{
	intern_free(&labels->texts);
	vector_free(&labels->by_frame);
	vector_free(&labels->by_string);
	vector_free(&labels->path);
	vector_free(&labels->sums);
}
