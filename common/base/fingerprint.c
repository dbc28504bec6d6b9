#include "common/base/fingerprint.h"

#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/hash.h"

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, FIRST_PAIRED = 0x10000 };

static void hash_block(struct fingerprint *fingerprint, size_t count)
{
	fingerprint->hash = hash_bytes(fingerprint->block, count * sizeof(uint16_t), fingerprint->hash);
}

void fingerprint_add(struct fingerprint *fingerprint, const uint16_t *units, size_t count)
{
	size_t held = fingerprint->held;
	for (size_t i = 0; i < count; i++) {
		if (units[i] == '\r' || units[i] == BYTE_ORDER_MARK)
			continue;
		if (held == FINGERPRINT_BLOCK_UNITS) {
			hash_block(fingerprint, held);
			held = 0;
		}
		fingerprint->block[held++] = units[i];
	}
	fingerprint->held = held;
}

uint64_t fingerprint_finish(struct fingerprint *fingerprint)
{
	while (fingerprint->held && fingerprint->block[fingerprint->held - 1] == '\n')
		fingerprint->held--;
	if (fingerprint->held)
		hash_block(fingerprint, fingerprint->held);
	return fingerprint->hash;
}

/* A sequence that goes wrong is replaced up to the byte that does not fit, as the Encoding Standard says. */
static uint32_t take_code_point(struct cursor *text)
{
	uint8_t lead = cursor_u8(text);
	if (lead < 0xc2 || lead > 0xf4)
		return lead < 0x80 ? lead : REPLACEMENT;
	int left = 1 + (lead >= 0xe0) + (lead >= 0xf0);
	uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
	uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
	uint32_t point = lead & 0x3f >> left;
	for (; left; left--, least = 0x80, most = 0xbf) {
		if (!cursor_left(text) || *text->at < least || *text->at > most)
			return REPLACEMENT;
		point = point << 6 | (cursor_u8(text) & 0x3f);
	}
	return point;
}

uint64_t fingerprint_of_utf8(const char *text, size_t size)
{
	struct fingerprint fingerprint = {0};
	uint16_t units[FINGERPRINT_BLOCK_UNITS];
	for (struct cursor rest = cursor_over(text, size, false); cursor_left(&rest);) {
		size_t count = 0;
		while (cursor_left(&rest) && count + 1 < ARRAY_SIZE(units)) {
			uint32_t point = take_code_point(&rest);
			if (point >= FIRST_PAIRED)
				units[count++] = 0xd800 | (point - FIRST_PAIRED) >> 10;
			units[count++] = point >= FIRST_PAIRED ? 0xdc00 | (point & 0x3ff) : point;
		}
		fingerprint_add(&fingerprint, units, count);
	}
	return fingerprint_finish(&fingerprint);
}
