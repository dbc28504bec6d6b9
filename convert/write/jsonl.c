/* JSON Lines: one sample a line, with everything that is known. Its fields are a contract: see
 * docs/formats.md. */
#include "convert/write/escape.h"
#include "convert/write/format.h"
#include "convert/write/json_frames.h"
#include "convert/write/numbers.h"
#include "convert/write/rendered.h"

struct jsonl {
	struct rendered frames, strings;
};

static void render_string(struct buffer *out, const struct writing *writing, uint32_t id)
{
	put_json_string(out, frame_table_text(writing->table, id));
}

static void render_frame(struct buffer *out, const struct writing *writing, uint32_t id)
{
	put_json_frame_start(out, writing->table, id);
}

static void put_labels(struct writing *writing, const struct sample *sample)
{
	struct jsonl *jsonl = writing->state;
	vector_each (label, &sample->labels) {
		buffer_put_text(&writing->text, label == sample->labels.items ? ", \"labels\": {" : ", ");
		put_rendered(writing, &jsonl->strings, label->key, render_string);
		buffer_put_text(&writing->text, ": ");
		put_rendered(writing, &jsonl->strings, label->value, render_string);
	}
	if (sample->labels.count)
		buffer_put_u8(&writing->text, '}');
}

static void put_wait_or_allocation(struct writing *writing, const struct sample *sample)
{
	struct jsonl *jsonl = writing->state;
	struct buffer *out = &writing->text;
	if (sample->wait) {
		buffer_put_text(out, ", \"wait\": ");
		put_json_string(out, wait_kind_names[sample->wait]);
	}
	if (events_find(writing->input->events, sample->event).unit == UNIT_BYTES) {
		buffer_put_text(out, ", \"objects\": ");
		put_double(out, sample->objects);
	}
	if (sample->type) {
		buffer_put_text(out, ", \"type\": ");
		put_rendered(writing, &jsonl->strings, sample->type, render_string);
	}
}

/* On each line, so that they survive whatever is done to the lines. */
static void put_run_facts(struct writing *writing, const struct sample *sample)
{
	int64_t offset = writing->input->run->wall_clock_offset;
	enum run_extent extent = input_extent(writing->input);
	put_number_field(&writing->text, ", \"unix_time\": ", (int64_t)(sample->time + offset),
	                 sample->time && offset);
	if (extent) {
		buffer_put_text(&writing->text, ", \"run\": ");
		put_json_string(&writing->text, run_extent_names[extent]);
	}
}

static void add(struct writing *writing, const struct sample *sample)
{
	struct jsonl *jsonl = writing->state;
	struct buffer *out = &writing->text;
	put_number_field(out, "{\"pid\": ", sample->pid, true);
	put_number_field(out, ", \"tid\": ", sample->tid, true);
	buffer_put_text(out, ", \"thread\": ");
	put_rendered(writing, &jsonl->strings, sample->thread, render_string);
	buffer_put_text(out, ", \"event\": ");
	put_rendered(writing, &jsonl->strings, sample->event, render_string);
	/* Stored stacks, such as those of `bt`, may have neither. */
	bool is_recorded = writing->input->kind == INPUT_RECORDING;
	put_number_field(out, ", \"time\": ", (int64_t)sample->time, is_recorded || sample->time);
	put_number_field(out, ", \"weight\": ", (int64_t)sample->weight, is_recorded || sample->weight);
	put_run_facts(writing, sample);
	put_wait_or_allocation(writing, sample);
	put_labels(writing, sample);
	buffer_put_text(out, ", \"end\": \"");
	buffer_put_text(out, walk_end_names[sample->end]);
	buffer_put_text(out, "\", \"frames\": [");
	vector_each (frame, &sample->frames) {
		put_rendered(writing, &jsonl->frames, frame->id, render_frame);
		put_hex(out, frame->address);
		buffer_put_text(out, frame == vector_last(&sample->frames) ? "\"}" : "\"}, ");
	}
	buffer_put_text(out, "]}\n");
	output_drain(writing->output, out);
}

static void finish(struct writing *writing)
{
	struct jsonl *jsonl = writing->state;
	rendered_free(&jsonl->frames);
	rendered_free(&jsonl->strings);
}

const struct format jsonl_format = {
	.name = "jsonl",
	.extensions = {"jsonl", "ndjson"},
	.needs = {true, DETAIL_DEBUG_FILES},
	.prints_each_sample = true,
	.has_lines_and_tiers = true,
	.keeps_idle_waits = true,
	.state_size = sizeof(struct jsonl),
	.add = add,
	.finish = finish,
};
