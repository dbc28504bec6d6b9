#include "agent/ruby/functions.h"

uint64_t function_note(const struct cruby *vm, const struct cruby_frame *frame, struct buffer *text,
                       struct buffer *records)
{
	text->size = 0;
	cruby_put_frame_name(vm, frame, text);
	buffer_put_u8(text, 0);
	cruby_put_frame_path(vm, frame, text);
	return function_id_note(text, cruby_first_line(vm, frame), records);
}
