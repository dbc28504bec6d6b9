#include "agent/v8/heap/object_types.h"

#include <stdatomic.h>

#include "agent/core/own_memory.h"
#include "common/base/hash.h"
#include "common/vm/v8/v8_strings.h"

enum { WORD = 8, MAP_SIZE_IN_WORDS = 8, MAP_CONSTRUCTOR = 32, MOST_TRANSITIONS = 256 };
enum { MAP_FLAGS = 14, MAP_IS_CALLABLE = 2 };
enum { ARRAY_LENGTH = 8, ARRAY_HEADER = 16, PROPERTY_COUNT_MASK = 1023 };
/* The types of V8's hash tables follow FixedArray's, and BigInt's follows Symbol's. */
enum { HASH_TABLE_TYPES = 11 };

/* A filler of one or two words has the type before this one. */
static _Atomic int32_t free_space_type;

void object_learn_from_filler(const struct v8 *vm, uint64_t filler, size_t size)
{
	if (!free_space_type)
		free_space_type = v8_instance_type(vm, filler) + (size <= 2 * WORD);
}

bool object_is_filler(const struct v8 *vm, uint64_t object)
{
	int32_t type = v8_instance_type(vm, object);
	return type == free_space_type || type == free_space_type - 1;
}

static bool is_context(const struct v8 *vm, int32_t type)
{
	return type >= vm->types[V8_FIRST_CONTEXT] && type <= vm->types[V8_LAST_CONTEXT];
}

static bool is_elements(const struct v8 *vm, int32_t type)
{
	return type == vm->types[V8_FIXED_ARRAY] || type == vm->types[V8_FIXED_DOUBLE_ARRAY];
}

static bool is_callable(const struct v8 *vm, uint64_t value)
{
	return v8_instance_type(vm, value) > vm->types[V8_PROXY] &&
	       (v8_small_field(vm, v8_field(vm, value, 0), MAP_FLAGS, 1) & MAP_IS_CALLABLE);
}

/* A map that came about by a transition has the earlier map in place of the constructor. */
static void put_constructor_name(const struct v8 *vm, uint64_t object, struct buffer *out)
{
	uint64_t constructor = v8_field(vm, object, 0);
	for (int i = 0; i < MOST_TRANSITIONS && v8_is(vm, constructor, V8_MAP); i++)
		constructor = v8_field(vm, constructor, MAP_CONSTRUCTOR);
	uint64_t function = is_callable(vm, constructor) ? v8_closure_function(vm, constructor) : 0;
	size_t before = out->size;
	if (function)
		v8_put_function_name(vm, function, out);
	if (out->size == before)
		buffer_put_text(out, "Object");
}

static const char *name_of_type(const struct v8 *vm, uint64_t object)
{
	int32_t type = v8_instance_type(vm, object);
	if (v8_is_string(vm, object))
		return "string";
	if (type == vm->types[V8_HEAP_NUMBER])
		return "number";
	if (type == vm->types[V8_SYMBOL])
		return "symbol";
	if (type == vm->types[V8_SYMBOL] + 1)
		return "bigint";
	if (is_elements(vm, type) || object_is_filler(vm, object))
		return "Array";
	if (type > vm->types[V8_FIXED_ARRAY] && type <= vm->types[V8_FIXED_ARRAY] + HASH_TABLE_TYPES)
		return "(hash table)";
	if (type == vm->types[V8_PROPERTY_ARRAY])
		return "(properties)";
	if (is_context(vm, type))
		return "(closure variables)";
	if (type == vm->types[V8_PROXY])
		return "Proxy";
	if (type < vm->types[V8_PROXY])
		return "(V8 internal)";
	return is_callable(vm, object) ? "Function" : NULL;
}

void object_put_type(const struct v8 *vm, uint64_t object, struct buffer *out)
{
	const char *name = name_of_type(vm, object);
	if (name)
		buffer_put_text(out, name);
	else
		put_constructor_name(vm, object, out);
}

/* 0 for one that is not known here. Compiled code folds no such object. */
static size_t size_of(const struct v8 *vm, uint64_t object)
{
	int32_t type = v8_instance_type(vm, object);
	size_t words = v8_small_field(vm, v8_field(vm, object, 0), MAP_SIZE_IN_WORDS, 1);
	if (words)
		return words * WORD;
	uint32_t length = v8_small_integer(v8_field(vm, object, ARRAY_LENGTH));
	if (type == vm->types[V8_PROPERTY_ARRAY])
		return ARRAY_HEADER + (size_t)(length & PROPERTY_COUNT_MASK) * WORD;
	return is_elements(vm, type) || is_context(vm, type) ? ARRAY_HEADER + (size_t)length * WORD : 0;
}

static bool is_part(const struct v8 *vm, uint64_t object)
{
	int32_t type = v8_instance_type(vm, object);
	return is_elements(vm, type) || type == vm->types[V8_PROPERTY_ARRAY] ||
	       type == vm->types[V8_HEAP_NUMBER] || type == vm->types[V8_ALLOCATION_MEMENTO];
}

static bool is_map(const struct v8 *vm, uint64_t word, struct known_maps *known)
{
	uint64_t *slot = &known->maps[hash_word(word) % KNOWN_MAP_COUNT];
	if (*slot == word)
		return word;
	struct v8 guarded = *vm;
	guarded.memory = &guarded_memory;
	if (!v8_is(&guarded, word, V8_MAP))
		return false;
	*slot = word;
	return true;
}

/* TurboFan reserves room for the objects of all branches, so what follows the first may be any bytes. */
bool object_is_folded(const struct v8 *vm, uint64_t first, size_t size, struct known_maps *known)
{
	unsigned wholes = 0;
	for (size_t at = 0, own_size; at + ARRAY_HEADER <= size; at += own_size) {
		uint64_t object = first + at;
		if (at && !is_map(vm, v8_field(vm, object, 0), known))
			return true;
		if (object_is_filler(vm, object) || !(own_size = size_of(vm, object)))
			return false;
		wholes += !is_part(vm, object);
		if (wholes > 1 || own_size > size - at)
			return true;
	}
	return false;
}
