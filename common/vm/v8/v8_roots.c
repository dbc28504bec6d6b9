#include "common/vm/v8/v8_roots.h"

#include "common/base/alloc.h"

enum { WORD = 8, LIST_LENGTH = 16, LIST_ITEMS = 24 };
enum { SEARCHED_SIZE = 1 << 17, LEAST_BUILTINS = 1000 };

static struct v8_array weak_list(const struct v8 *vm, uint64_t value)
{
	int32_t length =
		v8_is(vm, value, V8_WEAK_ARRAY_LIST) ? v8_small_integer(v8_field(vm, value, LIST_LENGTH)) : 0;
	return (struct v8_array){value - V8_POINTER_TAG + LIST_ITEMS, length > 0 ? length : 0};
}

static bool is_list_of_scripts(const struct v8 *vm, uint64_t value)
{
	struct v8_array list = weak_list(vm, value);
	uint64_t first = 0;
	for (uint64_t i = 0; !first && i < list.count; i++)
		first = v8_element(vm, list, i);
	return v8_is(vm, first, V8_SCRIPT);
}

static bool lie_within(const struct v8 *vm, uint64_t table, uint32_t count, uint64_t size)
{
	uint64_t lowest = UINT64_MAX, highest = 0;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t entry = memory_word(vm->memory, table + (uint64_t)i * WORD);
		lowest = MIN(lowest, entry);
		highest = MAX(highest, entry);
	}
	return lowest && highest - lowest < size;
}

/* The builtins' Code objects are a long table, and right before it are as many entry points. */
bool v8_find_roots(const struct v8 *vm, uint64_t isolate, uint64_t builtins_size, struct v8_roots *roots)
{
	uint32_t codes = 0;
	*roots = (struct v8_roots){0};
	for (uint32_t offset = 0; offset < SEARCHED_SIZE; offset += WORD) {
		uint64_t word = memory_word(vm->memory, isolate + offset);
		if (v8_is(vm, word, V8_CODE)) {
			codes++;
		} else if (codes >= LEAST_BUILTINS) {
			roots->builtin_entries = offset - 2 * codes * WORD;
			roots->builtin_count = codes;
			return roots->scripts &&
			       lie_within(vm, isolate + roots->builtin_entries, codes, builtins_size);
		} else {
			codes = 0;
			roots->scripts = roots->scripts ?: is_list_of_scripts(vm, word) ? offset : 0;
		}
	}
	return false;
}

uint64_t v8_builtin_entry(const struct v8 *vm, const struct v8_roots *roots, uint64_t isolate,
                          uint32_t number)
{
	return memory_word(vm->memory, isolate + roots->builtin_entries + (uint64_t)number * WORD);
}

struct v8_array v8_all_scripts(const struct v8 *vm, const struct v8_roots *roots, uint64_t isolate)
{
	return weak_list(vm, memory_word(vm->memory, isolate + roots->scripts));
}
