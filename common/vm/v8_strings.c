#include "common/vm/v8_strings.h"

#include "common/base/alloc.h"

enum { STRING_LENGTH = 12, STRING_FIRST_FIELD = 16, STRING_SECOND_FIELD = 24 };
enum { LONGEST_NAME = 1 << 12, LONGEST_SOURCE = 1 << 29, DEEPEST_STRING = 64, MOST_PIECES = 1 << 14 };
enum { FIRST_NON_STRING = 0x80, STRING_FORM_MASK = 7, STRING_IS_ONE_BYTE = 8, STRING_IS_UNCACHED = 0x10 };
enum string_form { SEQUENTIAL = 0, CONCATENATED = 1, EXTERNAL = 2, SLICED = 3, THIN = 5 };
enum { UNITS_PER_READ = 256, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

/* Passes a string's UTF-16 units, in order, to `take`. */
struct reading {
	const struct v8 *vm;
	void (*take)(struct reading *reading, uint16_t unit);
	struct buffer *out;
	uint16_t previous;
	uint32_t offset, pieces;
};

static bool read_units(struct reading *reading, uint64_t start, size_t width, uint32_t count)
{
	uint8_t bytes[UNITS_PER_READ * sizeof(uint16_t)];
	for (size_t left = count * width, size; left; left -= size, start += size) {
		size = MIN(left, sizeof(bytes));
		if (!memory_read(reading->vm->memory, start, bytes, size))
			return false;
		for (size_t i = 0; i < size; i += width, reading->offset++) {
			uint16_t unit = width == 1 ? bytes[i] : bytes[i] | bytes[i + 1] << 8;
			reading->take(reading, unit);
			reading->previous = unit;
		}
	}
	return true;
}

static uint32_t length_of(const struct v8 *vm, uint64_t string)
{
	return v8_small_field(vm, string, STRING_LENGTH, sizeof(uint32_t));
}

static bool read_substring(struct reading *reading, uint64_t string, uint32_t skip, uint32_t count, int depth)
{
	const struct v8 *vm = reading->vm;
	int32_t type = v8_instance_type(vm, string);
	if (type < 0 || type >= FIRST_NON_STRING || depth > DEEPEST_STRING || ++reading->pieces > MOST_PIECES)
		return false;
	uint32_t length = length_of(vm, string);
	size_t width = type & STRING_IS_ONE_BYTE ? 1 : 2;
	count = MIN(count, length - MIN(skip, length));
	if (!count)
		return true;
	if ((type & STRING_FORM_MASK) == SEQUENTIAL)
		return read_units(reading, string - V8_POINTER_TAG + STRING_FIRST_FIELD + skip * width, width,
		                  count);
	uint64_t first = v8_field(vm, string, STRING_FIRST_FIELD);
	if ((type & STRING_FORM_MASK) == THIN)
		return read_substring(reading, first, skip, count, depth + 1);
	if ((type & STRING_FORM_MASK) == EXTERNAL && (type & STRING_IS_UNCACHED))
		return false;
	uint64_t second = v8_field(vm, string, STRING_SECOND_FIELD);
	if ((type & STRING_FORM_MASK) == EXTERNAL)
		return second && read_units(reading, second + skip * width, width, count);
	if ((type & STRING_FORM_MASK) == SLICED)
		return read_substring(reading, first, skip + v8_small_integer(second), count, depth + 1);
	if (!read_substring(reading, first, skip, count, depth + 1))
		return false;
	uint32_t first_length = length_of(vm, first),
		 taken = MIN(count, first_length - MIN(skip, first_length));
	return read_substring(reading, second, skip - MIN(skip, first_length), count - taken, depth + 1);
}

static void put_as_utf8(struct reading *reading, uint16_t unit)
{
	if ((unit & 0xfc00) == 0xdc00 && (reading->previous & 0xfc00) == 0xd800)
		buffer_put_utf8(reading->out, 0x10000 + ((reading->previous & 0x3ff) << 10 | (unit & 0x3ff)));
	else if ((unit & 0xfc00) != 0xd800)
		buffer_put_utf8(reading->out, unit ?: 0xfffd);
}

bool v8_put_string(const struct v8 *vm, uint64_t value, struct buffer *out)
{
	size_t before = out->size;
	if (read_substring(&(struct reading){vm, put_as_utf8, out}, value, 0, LONGEST_NAME, 0) &&
	    out->size > before)
		return true;
	out->size = before;
	return false;
}

/* A carriage return ends its line, unless a line feed follows to do so. */
static void note_line_end(struct reading *reading, uint16_t unit)
{
	if (unit == '\n' && reading->previous == '\r' && reading->out->size)
		reading->out->size -= sizeof(int32_t);
	if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR)
		buffer_put_u32(reading->out, reading->offset);
}

void v8_put_line_ends(const struct v8 *vm, uint64_t source, struct buffer *ends)
{
	struct reading reading = {vm, note_line_end, ends};
	size_t before = ends->size;
	if (read_substring(&reading, source, 0, LONGEST_SOURCE, 0))
		buffer_put_u32(ends, reading.offset);
	else
		ends->size = before;
}
