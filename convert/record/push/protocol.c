#include "convert/record/push/protocol.h"

#include <zlib.h>

#include "common/base/text.h"

const struct protocol *protocol_by_name(const char *name)
{
	static const struct protocol *const protocols[] = {&pyroscope_protocol, &parca_protocol,
	                                                   &otlp_protocol};
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
		if (text_equal(protocols[i]->name, name))
			return protocols[i];
	return NULL;
}

void gzip_in_place(struct buffer *bytes)
{
	enum { WITH_GZIP_HEADER = 16 };
	struct buffer packed = {0};
	z_stream stream = {.next_in = bytes->data, .avail_in = bytes->size};
	if (bytes->failed || deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
	                                  MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		alloc_fail();
	stream.avail_out = deflateBound(&stream, bytes->size);
	stream.next_out = buffer_extend(&packed, stream.avail_out);
	if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
		alloc_fail();
	packed.size = stream.total_out;
	deflateEnd(&stream);
	buffer_free(bytes);
	*bytes = packed;
}
