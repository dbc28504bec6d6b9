#include "convert/profile/frame_label.h"

#include "common/base/text.h"
#include "convert/profile/work.h"
#include "convert/symbol/names.h"

char *frame_label(const struct frame_table *table, const struct frame *frame)
{
	const char *name = frame_name(table, frame), *module = frame_table_text(table, frame->module);
	if (!frame->name && frame->module)
		return *module == '[' ? xstrdup(module) : xformat("[%s]", module);
	if (frame->file && frame->start_line && text_equal(name, ANONYMOUS_NAME))
		return xformat("%s %s:%u", name, path_last_part(frame_table_text(table, frame->file)),
		               frame->start_line);
	return xstrdup(name);
}

const char *frame_tier_label(const struct frame_table *table, const struct frame *frame)
{
	if (!runtime_is_managed(frame->runtime) || work_of_label(frame_name(table, frame)))
		return "";
	if (frame->tier && frame->kind != KIND_INTERPRETED)
		return frame_table_text(table, frame->tier);
	return frame_kind_names[frame->kind];
}
