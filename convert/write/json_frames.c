#include "convert/write/json_frames.h"

#include "convert/write/escape.h"

static void put_text_field(struct buffer *out, const char *key, const struct frame_table *table,
                           uint32_t string)
{
	if (!string)
		return;
	buffer_put_text(out, key);
	put_json_string(out, frame_table_text(table, string));
}

void put_number_field(struct buffer *out, const char *key, int64_t value, bool known)
{
	if (!known)
		return;
	buffer_put_text(out, key);
	put_decimal(out, value);
}

void put_json_frame_start(struct buffer *out, const struct frame_table *table, uint32_t id)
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
	put_json_string(out, runtime_name(frame->runtime));
	buffer_put_text(out, ", \"kind\": ");
	put_json_string(out, frame_kind_names[frame->kind]);
	put_text_field(out, ", \"type\": ", table, frame->type);
	put_text_field(out, ", \"tier\": ", table, frame->tier);
	put_number_field(out, ", \"bytecode\": ", frame->bytecode_plus_one - 1, frame->bytecode_plus_one);
	put_text_field(out, ", \"module\": ", table, frame->module);
	put_text_field(out, ", \"origin\": ", table, frame->origin);
	if (frame->is_main)
		buffer_put_text(out, ", \"main\": true");
	put_text_field(out, ", \"main_package\": ", table, frame->main_package);
	if (frame->is_library)
		buffer_put_text(out, ", \"library\": true");
	if (frame->is_async)
		buffer_put_text(out, ", \"async\": true");
	if (frame->approximate)
		buffer_put_text(out, ", \"approximate\": true");
	buffer_put_text(out, ", \"address\": \"0x");
}
