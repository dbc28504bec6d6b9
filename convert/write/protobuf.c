#include "convert/write/protobuf.h"

#include <endian.h>

#include "common/base/alloc.h"
#include "convert/write/escape.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_TYPE_BITS = 3 };

void protobuf_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_put_u8(out, field << WIRE_TYPE_BITS | WIRE_VARINT);
	buffer_put_uleb(out, value);
}

void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_put_u8(out, field << WIRE_TYPE_BITS | WIRE_FIXED64);
	buffer_put_u64(out, htole64(value));
}

void protobuf_message(struct buffer *out, unsigned field, struct buffer *inner)
{
	if (inner->failed)
		alloc_fail();
	buffer_put_u8(out, field << WIRE_TYPE_BITS | WIRE_BYTES);
	buffer_put_uleb(out, inner->size);
	buffer_put(out, inner->data, inner->size);
	inner->size = 0;
}

void protobuf_text(struct buffer *out, unsigned field, const char *text)
{
	CLEANUP(buffer_free) struct buffer plain = {0};
	put_escaped(&plain, text, TEXT_LINE);
	protobuf_message(out, field, &plain);
}
