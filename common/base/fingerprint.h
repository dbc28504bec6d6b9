/* A digest of a source text, which tells whether a file is the one that a runtime loaded. It is taken over
 * UTF-16 units, so it is the same for a file and for the string that was decoded from it. Byte order marks,
 * carriage returns and final newlines do not count, since editors and checkouts add and remove them.
 *
 * Journals store fingerprints, so the result must never change. A zeroed struct is ready for use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { FINGERPRINT_BLOCK_UNITS = 256 };

struct fingerprint {
	uint64_t hash;
	size_t held;
	uint16_t block[FINGERPRINT_BLOCK_UNITS];
};

void fingerprint_add(struct fingerprint *fingerprint, const uint16_t *units, size_t count);
uint64_t fingerprint_finish(struct fingerprint *fingerprint);
/* Decodes as Node does, with U+FFFD for bytes that are not UTF-8. */
uint64_t fingerprint_of_utf8(const char *text, size_t size);
