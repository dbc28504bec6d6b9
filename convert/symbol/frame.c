#include "convert/symbol/frame.h"

_Static_assert(sizeof(struct frame) == 16 * sizeof(uint32_t) + sizeof(void *), "a frame has no padding");

const char *const frame_kind_names[KIND_COUNT] = {
	[KIND_UNKNOWN] = "unknown",         [KIND_COMPILED] = "compiled", [KIND_INLINED] = "inlined",
	[KIND_INTERPRETED] = "interpreted", [KIND_STUB] = "stub",
};

const char *frame_name(const struct frame_table *table, const struct frame *frame)
{
	return frame->name ? frame_table_text(table, frame->name) : "[unknown]";
}

uint32_t frame_table_approximate(struct frame_table *table, uint32_t id)
{
	struct frame frame = *frame_table_get(table, id);
	frame.approximate = true;
	return intern(&table->frames, &frame, sizeof(frame));
}

void frame_table_free(struct frame_table *table)
{
	intern_free(&table->strings);
	intern_free(&table->frames);
}
