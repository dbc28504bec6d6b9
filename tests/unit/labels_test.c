#include "tests/unit/unit.h"

#include "agent/core/labels.h"
#include "agent/core/writer.h"
#include "convert/read/jit/journal.h"

#define ADD(outer, pairs) labels_add(outer, pairs, sizeof(pairs))

static uint32_t add_numbered(uint32_t outer, const char *key, int value)
{
	char pairs[64];
	return labels_add(outer, pairs, snprintf(pairs, sizeof(pairs), "%s%c%d", key, '\0', value) + 1);
}

TEST(a_set_has_one_number_however_it_was_made)
{
	uint32_t both = ADD(0, "route\0/cart\0user\0guest");
	assert_int_equal(ADD(ADD(0, "user\0guest"), "route\0/cart"), both);
	assert_int_equal(ADD(ADD(both, "user\0admin"), "user\0guest"), both);
	assert_int_not_equal(ADD(both, "user\0admin"), both);
	assert_int_equal(ADD(0, ""), 0);
}

TEST(a_threads_labels_are_found_by_time)
{
	static const char expected[] = "route\0/pay";
	AUTO_FREE char *path = xformat("jit-%d.journal", getpid());
	CLEANUP(journal_close) struct journal journal;
	CLEANUP(warnings_free) struct warnings warnings = {0};
	struct agent_options options;
	uint32_t made_earlier = ADD(0, expected);
	agent_options_read(&options, "dir=.");
	assert_true(writer_start(&options, JOURNAL_RUNTIME_OTHER));
	labels_start();
	labels_note_switch(7, 200, 0);
	labels_note_switch(7, 100, made_earlier);
	labels_stop();
	writer_stop();
	assert_null(journal_open(&journal, path));
	journal_index(&journal, &warnings);
	assert_null(label_index_find(&journal.labels, (struct label_query){7, 99}));
	assert_int_equal(label_index_find(&journal.labels, (struct label_query){7, 200})->set, 0);
	struct cursor pairs = label_index_pairs(
		&journal.labels, label_index_find(&journal.labels, (struct label_query){7, 199})->set);
	assert_int_equal(cursor_left(&pairs), sizeof(expected));
	assert_memory_equal(pairs.at, expected, sizeof(expected));
}

TEST(a_key_with_endless_values_has_a_bounded_number_of_sets)
{
	uint32_t first = add_numbered(0, "request", 0);
	for (int value = 1; value < MOST_VALUES_OF_LABEL; value++)
		assert_int_equal(add_numbered(0, "request", value), first + value);
	uint32_t overflow = add_numbered(0, "request", MOST_VALUES_OF_LABEL);
	assert_int_equal(add_numbered(0, "request", -1), overflow);
	assert_int_equal(ADD(0, "request\0" LABEL_OVERFLOW), overflow);
	assert_int_equal(add_numbered(0, "request", 0), first);
}

TEST(endless_combinations_still_get_a_set)
{
	for (int i = 0; i < 3 * MOST_LABEL_SETS; i++)
		assert_in_range(add_numbered(add_numbered(0, "row", i / 100), "column", i % 100), 1,
		                MOST_LABEL_SETS - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_set_has_one_number_however_it_was_made),
		IN_SCRATCH_FOLDER(a_threads_labels_are_found_by_time),
		cmocka_unit_test(a_key_with_endless_values_has_a_bounded_number_of_sets),
		cmocka_unit_test(endless_combinations_still_get_a_set),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
