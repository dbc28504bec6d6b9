#include "convert/record/agents/jvm/hsperfdata.h"

#include "common/base/cursor.h"
#include "common/base/text.h"

#define HSPERFDATA_MAGIC 0xc0c0fecaU

enum { MAJOR_VERSION = 2, VERSION_AT = 5, FIRST_ENTRY_AT = 24 };
/* Places in an entry, of its size and of the offsets of its name and value. */
enum { ENTRY_SIZE_AT = 0, ENTRY_NAME_AT = 4, ENTRY_VALUE_AT = 16, LEAST_ENTRY_SIZE = 20 };

static struct cursor at(struct cursor cursor, size_t offset)
{
	cursor_take(&cursor, offset);
	return cursor;
}

static uint32_t number_at(struct cursor cursor, size_t offset)
{
	cursor_take(&cursor, offset);
	return cursor_u32(&cursor);
}

const char *hsperfdata_string(const void *bytes, size_t size, const char *name)
{
	struct cursor file = cursor_over(bytes, size, false), version = at(file, VERSION_AT);
	if (number_at(file, 0) != HSPERFDATA_MAGIC || cursor_u8(&version) != MAJOR_VERSION)
		return NULL;
	struct cursor rest = at(file, number_at(file, FIRST_ENTRY_AT));
	for (uint32_t length; (length = number_at(rest, ENTRY_SIZE_AT)) >= LEAST_ENTRY_SIZE;) {
		struct cursor entry = cursor_slice(&rest, length, 1);
		struct cursor key = at(entry, number_at(entry, ENTRY_NAME_AT)),
			      value = at(entry, number_at(entry, ENTRY_VALUE_AT));
		if (!text_equal(cursor_string(&key), name))
			continue;
		const char *text = cursor_string(&value);
		return *text ? text : NULL;
	}
	return NULL;
}
