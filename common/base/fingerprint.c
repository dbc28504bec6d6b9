#include "common/base/fingerprint.h"

#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/hash.h"

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, FIRST_PAIRED = 0x10000 };

static void hash_block(struct fingerprint *fingerprint, size_t count)
{
	fingerprint->hash = hash_bytes(fingerprint->block, count * sizeof(uint16_t), fingerprint->hash);
}

/* A full block waits for the next unit, in case it ends in the final newlines. */
static void add_counted_units(struct fingerprint *fingerprint, const uint16_t *units, size_t count)
{
	for (size_t part; count; count -= part, units += part) {
		if (fingerprint->held == FINGERPRINT_BLOCK_UNITS) {
			hash_block(fingerprint, fingerprint->held);
			fingerprint->held = 0;
		}
		part = MIN(count, FINGERPRINT_BLOCK_UNITS - fingerprint->held);
		memcpy(fingerprint->block + fingerprint->held, units, part * sizeof(*units));
		fingerprint->held += part;
	}
}

void fingerprint_add(struct fingerprint *fingerprint, const uint16_t *units, size_t count)
{
	size_t start = 0, size = count * sizeof(*units);
	bool may_skip = memchr(units, '\r', size) || memchr(units, BYTE_ORDER_MARK >> 8, size);
	for (size_t i = 0; may_skip && i < count; i++) {
		if (units[i] == '\r' || units[i] == BYTE_ORDER_MARK) {
			add_counted_units(fingerprint, units + start, i - start);
			start = i + 1;
		}
	}
	add_counted_units(fingerprint, units + start, count - start);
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

/* Takes `most` characters if all of them are ASCII, which is usual; else none. */
static size_t take_ascii(struct cursor *text, uint16_t *restrict units, size_t most)
{
	uint8_t any = 0;
	if (cursor_left(text) < most)
		return 0;
	for (size_t i = 0; i < most; i++)
		any |= units[i] = text->at[i];
	return any < 0x80 && cursor_take(text, most) ? most : 0;
}

uint64_t fingerprint_of_utf8(const char *text, size_t size)
{
	struct fingerprint fingerprint = {0};
	uint16_t units[FINGERPRINT_BLOCK_UNITS];
	for (struct cursor rest = cursor_over(text, size, false); cursor_left(&rest);) {
		size_t count = take_ascii(&rest, units, ARRAY_SIZE(units));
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
