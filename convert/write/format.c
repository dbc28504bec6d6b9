#include "convert/write/format.h"

#include <strings.h>

#include "common/base/text.h"

const struct format *const formats[] = {&folded_format, &jsonl_format, &script_format, &svg_format, NULL};

const struct format *format_by_name(const char *name)
{
	for (const struct format *const *format = formats; *format; format++)
		if (text_equal((*format)->name, name))
			return *format;
	return NULL;
}

const struct format *format_by_extension(const char *path)
{
	const char *dot = strrchr(path_last_part(path), '.');
	for (const struct format *const *format = formats; dot && *format; format++)
		for (const char *const *extension = (*format)->extensions; *extension; extension++)
			if (!strcasecmp(*extension, dot + 1))
				return *format;
	return NULL;
}

void put_rendered(struct writing *writing, struct rendered *rendered, uint32_t id,
                  void (*render)(struct buffer *out, const struct frame_table *table, uint32_t id))
{
	struct rendered_text *text = vector_slot(&rendered->by_id, id);
	if (!text->size) {
		text->offset = rendered->bytes.size;
		render(&rendered->bytes, writing->table, id);
		text->size = rendered->bytes.size - text->offset;
		if (rendered->bytes.failed)
			alloc_fail();
	}
	buffer_put(&writing->text, rendered->bytes.data + text->offset, text->size);
}

void rendered_free(struct rendered *rendered)
{
	vector_free(&rendered->by_id);
	buffer_free(&rendered->bytes);
}
