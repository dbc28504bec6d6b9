/* JSON Lines: one sample a line, with everything that is known. Its fields are a contract: see
 * docs/formats.md. */
#include "convert/write/escape.h"
#include "convert/write/format.h"

struct jsonl {
	struct rendered frames, strings;
};

static void put_text_field(struct buffer *out, const char *key, const struct frame_table *table,
                           uint32_t string)
{
	if (!string)
		return;
	buffer_put_text(out, key);
	put_json_string(out, frame_table_text(table, string));
}

static void put_number_field(struct buffer *out, const char *key, int64_t value, bool known)
{
	if (!known)
		return;
	buffer_put_text(out, key);
	put_decimal(out, value);
}

/* Up to the digits of the address, which differs from sample to sample. */
static void render_frame(struct buffer *out, const struct frame_table *table, uint32_t id)
{
	const struct frame *frame = frame_table_get(table, id);
	buffer_put_text(out, "{\"name\": ");
	put_json_string(out, frame_name(table, frame));
	put_text_field(out, ", \"signature\": ", table, frame->signature);
	put_text_field(out, ", \"file\": ", table, frame->file);
	put_number_field(out, ", \"line\": ", frame->line, frame->line);
	put_number_field(out, ", \"column\": ", frame->column, frame->column);
	put_number_field(out, ", \"start_line\": ", frame->start_line, frame->start_line);
	buffer_put_text(out, ", \"runtime\": ");
	put_json_string(out, runtime_names[frame->runtime]);
	buffer_put_text(out, ", \"kind\": ");
	put_json_string(out, frame_kind_names[frame->kind]);
	put_text_field(out, ", \"tier\": ", table, frame->tier);
	put_number_field(out, ", \"bytecode\": ", frame->bytecode_plus_one - 1, frame->bytecode_plus_one);
	put_text_field(out, ", \"module\": ", table, frame->module);
	if (frame->approximate)
		buffer_put_text(out, ", \"approximate\": true");
	buffer_put_text(out, ", \"address\": \"0x");
}

static void render_string(struct buffer *out, const struct frame_table *table, uint32_t id)
{
	put_json_string(out, frame_table_text(table, id));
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
	put_number_field(out, ", \"time\": ", (int64_t)sample->time, true);
	put_number_field(out, ", \"weight\": ", (int64_t)sample->weight, true);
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
	"jsonl", {"jsonl", "ndjson"}, {true, DETAIL_DEBUG_FILES}, sizeof(struct jsonl), add, finish};
