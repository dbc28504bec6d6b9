#include "convert/write/rendered.h"

void put_rendered(struct writing *writing, struct rendered *rendered, uint32_t id,
                  void (*render)(struct buffer *out, const struct writing *writing, uint32_t id))
{
	struct rendered_text *text = vector_slot(&rendered->by_id, id);
	if (!text->size) {
		text->offset = rendered->bytes.size;
		render(&rendered->bytes, writing, id);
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
