#include "common/vm/cpython/cpython_objects.h"

#include <string.h>

#include "common/base/alloc.h"

#define WORD ((int64_t)8)

/* A string's state has its kind, which is the size of a character, and above that these two bits. */
enum { STRING_STATE = 32, KIND_MASK = 7, IS_COMPACT = 8, IS_ASCII = 16, CHUNK_SIZE = 256 };
/* A byte of a path that is not UTF-8 is kept as a lone surrogate. */
enum { ESCAPED_BYTES = 0xdc00, FIRST_NON_ASCII = 0x80, LONGEST_CHARACTER = 4 };

struct characters {
	uint64_t address, count;
	uint32_t size;
	bool are_ascii;
};

static struct characters characters_of(const struct cpython *vm, uint64_t string)
{
	if (cpython_object_field(vm, string, CPYTHON_OBJECT_TYPE) != vm->string_type)
		return (struct characters){0};
	uint64_t state = cpython_object_field(vm, string, STRING_STATE) >> vm->layout.string.kind_shift;
	uint32_t size = state & KIND_MASK;
	if (!(state & IS_COMPACT) || __builtin_popcount(size) != 1)
		return (struct characters){0};
	bool are_ascii = state & IS_ASCII;
	return (struct characters){
		string + (are_ascii ? vm->layout.string.ascii_size : vm->layout.string.compact_size),
		cpython_object_field(vm, string, CPYTHON_OBJECT_LENGTH), size, are_ascii};
}

static void put_character(uint32_t character, struct buffer *out)
{
	if (character - ESCAPED_BYTES >= FIRST_NON_ASCII && character - ESCAPED_BYTES <= UINT8_MAX)
		buffer_put_u8(out, character - ESCAPED_BYTES);
	else
		buffer_put_utf8(out, character);
}

void cpython_put_string(const struct cpython *vm, uint64_t string, struct buffer *out)
{
	struct characters text = characters_of(vm, string);
	size_t limit = out->size + CPYTHON_LONGEST_TEXT - LONGEST_CHARACTER;
	uint8_t chunk[CHUNK_SIZE];
	for (uint64_t done = 0, end = MIN(text.count, CPYTHON_LONGEST_TEXT) * text.size; done < end;
	     done += CHUNK_SIZE) {
		size_t size = MIN(end - done, CHUNK_SIZE);
		if (!memory_read(vm->memory, text.address + done, chunk, size))
			return;
		if (text.are_ascii) {
			size_t length = strnlen((const char *)chunk, size);
			buffer_put(out, chunk, length);
			if (length < size)
				return;
			continue;
		}
		for (size_t at = 0; at < size; at += text.size) {
			uint32_t character = 0;
			memcpy(&character, chunk + at, text.size);
			if (!character || out->size > limit)
				return;
			put_character(character, out);
		}
	}
}

bool cpython_string_ends_with(const struct cpython *vm, uint64_t string, const char *text)
{
	struct characters found = characters_of(vm, string);
	size_t length = strlen(text);
	uint8_t tail[CHUNK_SIZE];
	if (found.count < length ||
	    !memory_read(vm->memory, found.address + (found.count - length) * found.size, tail,
	                 length * found.size))
		return false;
	for (size_t i = 0; i < length; i++)
		if (tail[i * found.size] != (uint8_t)text[i])
			return false;
	return true;
}

enum {
	TYPE_BASIC_SIZE = 32,
	TYPE_DICT_OFFSET = 288,
	DICT_KEYS = 32,
	DICT_VALUES = 40,
	MOST_ATTRIBUTES = 256
};

/* A dictionary's keys, and its values if those are not kept with the keys. */
struct table {
	uint64_t keys, values;
};

static struct table attributes_of(const struct cpython *vm, uint64_t instance)
{
	uint64_t type = cpython_object_field(vm, instance, CPYTHON_OBJECT_TYPE), dict = 0, values = 0;
	uint64_t values_head = 0;
	switch (vm->layout.attributes) {
	case CPYTHON_IN_DICT:
		dict = cpython_field(vm, instance, (int64_t)cpython_object_field(vm, type, TYPE_DICT_OFFSET));
		break;
	case CPYTHON_IN_DICT_OR_VALUES:
		dict = cpython_field(vm, instance, -3 * WORD);
		values = cpython_field(vm, instance, -4 * WORD);
		break;
	case CPYTHON_IN_TAGGED_WORD:
		dict = cpython_field(vm, instance, -3 * WORD);
		values = dict & 1 ? dict + 1 : 0;
		break;
	case CPYTHON_IN_DICT_OR_INLINE:
		values_head = WORD;
		dict = cpython_field(vm, instance, vm->layout.is_free_threaded ? -WORD : -3 * WORD);
		values = dict ? 0 : instance + cpython_object_field(vm, type, TYPE_BASIC_SIZE);
		break;
	}
	uint64_t keys = values ? cpython_field(vm, type, vm->layout.shared_keys)
	                       : cpython_object_field(vm, dict, DICT_KEYS);
	values = values ?: cpython_object_field(vm, dict, DICT_VALUES);
	return (struct table){keys, values ? values + values_head : 0};
}

/* Each entry ends in its key and its value. */
struct entries {
	uint64_t address, count, size;
};

/* The entries follow a hash table, whose size 3.10 gives in slots, and later versions as a logarithm. */
static struct entries entries_of(const struct cpython *vm, uint64_t keys)
{
	uint64_t sizes = cpython_field(vm, keys, WORD);
	if (vm->layout.attributes == CPYTHON_IN_DICT)
		return (struct entries){keys + 5 * WORD + sizes * (sizes > UINT8_MAX ? 2 : 1),
		                        cpython_field(vm, keys, 4 * WORD), 3 * WORD};
	uint8_t log_size = sizes >> 8, has_only_strings = sizes >> 16;
	return (struct entries){keys + 4 * WORD + (1ULL << log_size % 64), cpython_field(vm, keys, 3 * WORD),
	                        (has_only_strings ? 2 : 3) * WORD};
}

uint64_t cpython_attribute(const struct cpython *vm, uint64_t instance, const char *name)
{
	struct table table = attributes_of(vm, instance);
	struct entries entries = entries_of(vm, table.keys);
	for (uint64_t i = 0; i < MIN(entries.count, MOST_ATTRIBUTES); i++) {
		uint64_t end = entries.address + (i + 1) * entries.size,
			 key = cpython_field(vm, end, -2 * WORD);
		if (cpython_object_field(vm, key, CPYTHON_OBJECT_LENGTH) == strlen(name) &&
		    cpython_string_ends_with(vm, key, name))
			return table.values ? cpython_field(vm, table.values, (int64_t)i * WORD)
			                    : cpython_field(vm, end, -WORD);
	}
	return 0;
}
