#include "tests/unit/unit.h"

#include "common/base/buffer.h"
#include "common/base/cursor.h"
#include "common/base/fingerprint.h"
#include "common/base/int_map.h"
#include "common/base/intern.h"
#include "common/base/range_map.h"
#include "common/base/sort.h"

enum { ADDRESSES = 6000, ROUNDS = 20000 };

TEST(a_cursor_that_runs_out_yields_zeros_and_stays_failed)
{
	struct cursor cursor = cursor_over("\x01\x02\x03", 3, true);
	assert_int_equal(cursor_u16(&cursor), 0x0102);
	assert_int_equal(cursor_u32(&cursor), 0);
	assert_int_equal(cursor_u8(&cursor), 0);
	assert_true(cursor.failed);
}

TEST(a_slice_whose_size_overflows_is_refused)
{
	struct cursor cursor = cursor_over("abcdefgh", 8, false);
	assert_true(cursor_slice(&cursor, 1ULL << 61, 8).failed);
}

TEST(variable_length_numbers_survive_a_round_trip)
{
	static const int64_t values[] = {0, 1, -1, 63, 64, -64, -65, 1LL << 40, INT64_MAX, INT64_MIN};
	CLEANUP(buffer_free) struct buffer buffer = {0};
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		buffer_put_sleb(&buffer, values[i]);
		buffer_put_uleb(&buffer, values[i]);
	}
	struct cursor cursor = cursor_over(buffer.data, buffer.size, false);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		assert_int_equal(cursor_sleb(&cursor), values[i]);
		assert_int_equal(cursor_uleb(&cursor), values[i]);
	}
	assert_false(cursor.failed);
}

TEST(interned_keys_keep_their_ids_and_their_place)
{
	CLEANUP(intern_free) struct intern_table table = {0};
	const char *first = intern_text(&table, intern_string(&table, "first"));
	for (uint32_t i = 0; i < ROUNDS; i++)
		assert_int_equal(intern(&table, &i, sizeof(i)), i + 2);
	assert_ptr_equal(intern_text(&table, intern_string(&table, "first")), first);
	assert_int_equal(intern_string(&table, ""), 0);
}

TEST(an_int_map_agrees_with_an_array)
{
	CLEANUP(int_map_free) struct int_map map = {0};
	static uint64_t model[ADDRESSES];
	uint64_t seed = 1;
	for (int i = 0; i < ROUNDS; i++) {
		uint64_t key = next_random(&seed) % ADDRESSES;
		int_map_set(&map, key << 12, model[key] = next_random(&seed) % 3);
	}
	for (uint64_t key = 0; key < ADDRESSES; key++)
		assert_int_equal(int_map_get(&map, key << 12), model[key]);
}

static void assert_matches(const struct range_map *map, const uintptr_t *model)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct range *range = range_map_find(map, address);
		assert_int_equal(range ? (uintptr_t)range->owner : 0, model[address]);
	}
}

static void replace_in_model(uintptr_t *model, struct range range)
{
	for (uint64_t at = range.start; at < range.end; at++) {
		uintptr_t old = model[at];
		for (uint64_t left = at; old && left-- > 0 && model[left] == old;)
			model[left] = 0;
		for (uint64_t right = at; old && right < ADDRESSES && model[right] == old; right++)
			model[right] = 0;
	}
}

static void check_range_map(bool replacing)
{
	CLEANUP(range_map_free) struct range_map map = {0}, copy = {0};
	uintptr_t model[ADDRESSES] = {0}, copy_model[ADDRESSES] = {0};
	uint64_t seed = 2;
	for (uintptr_t owner = 1; owner < ROUNDS; owner++) {
		uint64_t start = next_random(&seed) % ADDRESSES,
			 end = start + next_random(&seed) % (owner % 500 ? 5 : 900);
		struct range range = {start, MIN(end, ADDRESSES), (void *)owner};
		if (replacing)
			replace_in_model(model, range);
		(replacing ? range_map_replace : range_map_overlay)(&map, range);
		for (uint64_t at = range.start; at < range.end; at++)
			model[at] = owner;
		if (owner == ROUNDS / 2) {
			range_map_copy(&copy, &map);
			memcpy(copy_model, model, sizeof(model));
		}
	}
	assert_matches(&map, model);
	assert_matches(&copy, copy_model);
}

TEST(an_overlay_keeps_uncovered_parts_and_leaves_copies_alone)
{
	check_range_map(false);
}

TEST(a_replacement_evicts_whole_ranges_and_leaves_copies_alone)
{
	check_range_map(true);
}

TEST(sorting_by_key_is_stable)
{
	struct item {
		uint64_t order, key;
	};
	VECTOR(struct item) items = {0};
	uint64_t seed = 3;
	for (uint64_t i = 0; i < ROUNDS; i++)
		vector_push(&items, (struct item){i, next_random(&seed) % 100 * 0x0234567812345678});
	vector_sort_by(&items, key);
	for (size_t i = 1; i < items.count; i++)
		assert_true((COMPARE(items.items[i - 1].key, items.items[i].key)
		                     ?: COMPARE(items.items[i - 1].order, items.items[i].order)) < 0);
	vector_free(&items);
}

TEST(a_fingerprint_is_what_journals_have_stored_however_the_lines_end)
{
	enum { LENGTH = 999 };
	char text[LENGTH + sizeof("\r\n")];
	memset(text, 'a', LENGTH);
	assert_int_equal(fingerprint_of_utf8(text, LENGTH), 0x37b1463937a45a0);
	for (size_t length = LENGTH; length--;) {
		memcpy(text + length, "\r\n", sizeof("\r\n"));
		assert_int_equal(fingerprint_of_utf8(text, length + 2), fingerprint_of_utf8(text, length));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cursor_that_runs_out_yields_zeros_and_stays_failed),
		cmocka_unit_test(a_slice_whose_size_overflows_is_refused),
		cmocka_unit_test(variable_length_numbers_survive_a_round_trip),
		cmocka_unit_test(interned_keys_keep_their_ids_and_their_place),
		cmocka_unit_test(an_int_map_agrees_with_an_array),
		cmocka_unit_test(an_overlay_keeps_uncovered_parts_and_leaves_copies_alone),
		cmocka_unit_test(a_replacement_evicts_whole_ranges_and_leaves_copies_alone),
		cmocka_unit_test(sorting_by_key_is_stable),
		cmocka_unit_test(a_fingerprint_is_what_journals_have_stored_however_the_lines_end),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
