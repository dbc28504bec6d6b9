#include "common/vm/v8/v8_roots.h"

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

/* How many words from `table` on lie within `size` bytes of the first. */
static uint32_t count_neighbours(const struct v8 *vm, uint64_t table, uint64_t size)
{
	uint64_t first = memory_word(vm->memory, table);
	uint32_t count = 1;
	while (first > size && first % WORD == 0 && count < SEARCHED_SIZE / WORD) {
		uint64_t word = memory_word(vm->memory, table + (uint64_t)count * WORD);
		if (word - (first - size) >= 2 * size || word % WORD)
			break;
		count++;
	}
	return count;
}

static bool is_code_at(const struct v8 *vm, uint64_t table, uint64_t index)
{
	return v8_is(vm, memory_word(vm->memory, table + index * WORD), V8_CODE);
}

/* The builtins' entry points are a long table, and right after it are as many Code objects. */
static bool find_builtins(const struct v8 *vm, uint64_t isolate, uint64_t builtins_size,
                          struct v8_roots *roots)
{
	for (uint32_t offset = 0, count; offset < SEARCHED_SIZE; offset += count * WORD) {
		count = count_neighbours(vm, isolate + offset, builtins_size);
		uint64_t codes = isolate + offset + (uint64_t)count * WORD;
		if (count >= LEAST_BUILTINS && is_code_at(vm, codes, 0) && is_code_at(vm, codes, count - 1) &&
		    !is_code_at(vm, codes, count)) {
			roots->builtin_entries = offset;
			roots->builtin_count = count;
			return true;
		}
	}
	return false;
}

/* Following a word is slow in guarded memory. The list of scripts is among the last roots before the
 * builtins. */
bool v8_find_roots(const struct v8 *vm, uint64_t isolate, uint64_t builtins_size, struct v8_roots *roots)
{
	*roots = (struct v8_roots){0};
	if (!find_builtins(vm, isolate, builtins_size, roots))
		return false;
	for (uint32_t offset = roots->builtin_entries; offset && !roots->scripts; offset -= WORD)
		roots->scripts =
			is_list_of_scripts(vm, memory_word(vm->memory, isolate + offset)) ? offset : 0;
	return roots->scripts;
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
