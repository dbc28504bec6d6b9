#include "common/vm/v8/v8_strings.h"

#include "common/base/alloc.h"
#include "common/base/fingerprint.h"

enum { STRING_LENGTH = 12, STRING_FIRST_FIELD = 16, STRING_SECOND_FIELD = 24 };
enum { LONGEST_NAME = 1 << 12, LONGEST_SOURCE = 1 << 29, DEEPEST_STRING = 64, MOST_PIECES = 1 << 14 };
enum { FIRST_NON_STRING = 0x80, STRING_FORM_MASK = 7, STRING_IS_ONE_BYTE = 8, STRING_IS_UNCACHED = 0x10 };
enum string_form { SEQUENTIAL = 0, CONCATENATED = 1, EXTERNAL = 2, SLICED = 3, THIN = 5 };
enum { UNITS_PER_READ = 256, LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

/* Passes a string's UTF-16 units to `take`, in order and a few at a time. */
struct reading {
	const struct v8 *vm;
	void (*take)(struct reading *reading, const uint16_t *units, size_t count);
	void *out;
	uint16_t previous;       /* the unit before those being taken */
	uint32_t offset, pieces; /* the offset is that of the first */
};

static bool read_units(struct reading *reading, uint64_t start, size_t width, uint32_t count)
{
	uint16_t units[UNITS_PER_READ];
	uint8_t bytes[UNITS_PER_READ] = {0};
	for (size_t part; count; count -= part, start += part * width) {
		part = MIN(count, UNITS_PER_READ);
		if (!memory_read(reading->vm->memory, start, width == 1 ? bytes : (void *)units,
		                 part * width))
			return false;
		/* With a constant count, the compiler widens many at once. */
		if (width == 1)
			for (size_t i = 0; i < UNITS_PER_READ; i++)
				units[i] = bytes[i];
		reading->take(reading, units, part);
		reading->previous = units[part - 1];
		reading->offset += part;
	}
	return true;
}

bool v8_is_string(const struct v8 *vm, uint64_t value)
{
	int32_t type = v8_instance_type(vm, value);
	return type >= 0 && type < FIRST_NON_STRING;
}

static uint32_t length_of(const struct v8 *vm, uint64_t string)
{
	return v8_small_field(vm, string, STRING_LENGTH, sizeof(uint32_t));
}

static bool read_substring(struct reading *reading, uint64_t string, uint32_t skip, uint32_t count, int depth)
{
	const struct v8 *vm = reading->vm;
	if (!v8_is_string(vm, string) || depth > DEEPEST_STRING || ++reading->pieces > MOST_PIECES)
		return false;
	int32_t type = v8_instance_type(vm, string);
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

static void put_as_utf8(struct reading *reading, const uint16_t *units, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint16_t unit = units[i], previous = i ? units[i - 1] : reading->previous;
		if (unit && unit < 0x80)
			buffer_put_u8(reading->out, unit);
		else if ((unit & 0xfc00) == 0xdc00 && (previous & 0xfc00) == 0xd800)
			buffer_put_utf8(reading->out, 0x10000 + ((previous & 0x3ff) << 10 | (unit & 0x3ff)));
		else if ((unit & 0xfc00) != 0xd800)
			buffer_put_utf8(reading->out, unit ?: 0xfffd);
	}
}

static bool put_start(const struct v8 *vm, uint64_t value, uint32_t most_units, struct buffer *out)
{
	size_t before = out->size;
	if (read_substring(&(struct reading){vm, put_as_utf8, out}, value, 0, most_units, 0) &&
	    out->size > before)
		return true;
	out->size = before;
	return false;
}

bool v8_put_string(const struct v8 *vm, uint64_t value, struct buffer *out)
{
	return put_start(vm, value, LONGEST_NAME, out);
}

bool v8_put_source(const struct v8 *vm, uint64_t source, uint32_t most_units, struct buffer *out)
{
	return v8_is_string(vm, source) && length_of(vm, source) <= most_units &&
	       put_start(vm, source, most_units, out);
}

static void add_to_fingerprint(struct reading *reading, const uint16_t *units, size_t count)
{
	fingerprint_add(reading->out, units, count);
}

bool v8_fingerprint_source(const struct v8 *vm, uint64_t source, uint64_t *result)
{
	struct fingerprint fingerprint = {0};
	bool is_read = read_substring(&(struct reading){vm, add_to_fingerprint, &fingerprint}, source, 0,
	                              LONGEST_SOURCE, 0);
	*result = fingerprint_finish(&fingerprint);
	return is_read;
}

/* A carriage return ends its line, unless a line feed follows to do so. */
static void note_line_ends(struct reading *reading, const uint16_t *units, size_t count)
{
	struct buffer *ends = reading->out;
	for (size_t i = 0; i < count; i++) {
		uint16_t unit = units[i];
		if (unit == '\n' && (i ? units[i - 1] : reading->previous) == '\r' && ends->size)
			ends->size -= sizeof(int32_t);
		if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR)
			buffer_put_u32(ends, reading->offset + i);
	}
}

void v8_put_line_ends(const struct v8 *vm, uint64_t source, struct buffer *ends)
{
	struct reading reading = {vm, note_line_ends, ends};
	size_t before = ends->size;
	if (read_substring(&reading, source, 0, LONGEST_SOURCE, 0))
		buffer_put_u32(ends, reading.offset);
	else
		ends->size = before;
}
