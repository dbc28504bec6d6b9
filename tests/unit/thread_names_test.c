#include "tests/unit/unit.h"

#include "common/base/clock.h"
#include "convert/read/jit/journal_threads.h"

static void name(struct thread_index *index, uint32_t tid, uint64_t time, const char *text)
{
	CLEANUP(buffer_free) struct buffer body = {0};
	buffer_put_u32(&body, tid);
	buffer_put_string(&body, text);
	thread_index_add(index,
	                 &(struct record){.time = time, .body = cursor_over(body.data, body.size, false)});
	thread_index_sort(index);
}

static const char *name_at(const struct thread_index *index, uint64_t born, uint64_t time,
                           const char *short_name)
{
	return thread_index_find(index, (struct thread_query){7, born, time, short_name});
}

TEST(a_thread_has_the_name_of_its_samples_time)
{
	CLEANUP(thread_index_free) struct thread_index index = {0};
	name(&index, 7, 20 * SECOND, "second");
	name(&index, 8, 15 * SECOND, "another");
	name(&index, 7, 10 * SECOND, "first");
	assert_string_equal(name_at(&index, 0, 5 * SECOND, "java"), "");
	assert_string_equal(name_at(&index, 0, 20 * SECOND - 1, "java"), "first");
	assert_string_equal(name_at(&index, 0, 20 * SECOND, "java"), "second");
}

TEST(a_name_that_the_agent_notices_late_counts_from_when_the_kernel_had_it)
{
	CLEANUP(thread_index_free) struct thread_index index = {0};
	name(&index, 7, 10 * SECOND, "first-of-the-long-names");
	name(&index, 7, 20 * SECOND, "second-of-the-long-names");
	assert_string_equal(name_at(&index, 0, 10 * SECOND - 1, "java"), "first-of-the-long-names");
	assert_string_equal(name_at(&index, 0, 20 * SECOND - 1, "second-of-the-l"),
	                    "second-of-the-long-names");
}

TEST(a_thread_does_not_get_the_name_of_an_earlier_one_with_its_id)
{
	CLEANUP(thread_index_free) struct thread_index index = {0};
	name(&index, 7, 10 * SECOND, "earlier");
	assert_string_equal(name_at(&index, 11 * SECOND, 12 * SECOND, "java"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_thread_has_the_name_of_its_samples_time),
		cmocka_unit_test(a_name_that_the_agent_notices_late_counts_from_when_the_kernel_had_it),
		cmocka_unit_test(a_thread_does_not_get_the_name_of_an_earlier_one_with_its_id),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
