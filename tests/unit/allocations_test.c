#include "tests/unit/unit.h"

#include <sys/mman.h>

#include "agent/core/sampling/allocations.h"
#include "agent/core/writer.h"
#include "common/control/sample_pool.h"
#include "convert/read/jit/journal.h"

enum { LEAST_INTERVAL = 1000, MOST_INTERVAL = 1 << 30 };

static const char *start_nothing(bool tracks_objects)
{
	return NULL;
}

static void stop_nothing(void)
{
}

static void start_sampling(void)
{
	static const struct allocation_source source = {LEAST_INTERVAL, MOST_INTERVAL, start_nothing,
	                                                .stop = stop_nothing};
	struct agent_options options;
	unsetenv("JITAGENT_OPTIONS");
	unsetenv("JITDUMPDIR");
	agent_options_read(&options, "dir=.");
	assert_true(writer_start(&options, JOURNAL_RUNTIME_OTHER));
	int pool = memfd_create("pool", MFD_CLOEXEC);
	assert_int_equal(ftruncate(pool, sizeof(struct sample_pool)), 0);
	allocations_start(&source, NULL, pool, true);
}

static void stop_and_read(struct journal *journal)
{
	AUTO_FREE char *path = xformat("jit-%d.journal", getpid());
	allocations_stop();
	writer_stop();
	CLEANUP(warnings_free) struct warnings warnings = {0};
	assert_null(journal_open(journal, path));
	journal_index(journal, &warnings);
}

TEST(a_sample_weighs_its_size_over_its_chance)
{
	assert_float_equal(allocation_of_size(16, 1 << 20).bytes, (1 << 20) + 8, 1);
	assert_float_equal(allocation_of_size(1000, 1000).objects, 1.581977, 1e-5);
	assert_float_equal(allocation_of_size(1 << 30, 1000).objects, 1, 1e-9);
}

TEST(a_burst_of_allocations_costs_few_samples)
{
	CLEANUP(journal_close) struct journal journal;
	size_t samples = 0;
	start_sampling();
	for (uint64_t allocated = 0; allocated < MOST_INTERVAL; allocated += allocation_interval(), samples++)
		allocation_sample(&(struct allocation){1, 1});
	stop_and_read(&journal);
	assert_in_range(samples, 100, SAMPLE_SLOT_COUNT);
}

TEST(a_growing_leak_is_thinned_out_and_keeps_its_total)
{
	enum { LEAKED = 10 * MOST_TRACKED_OBJECTS };
	static uint64_t tracked[MOST_TRACKED_OBJECTS];
	CLEANUP(journal_close) struct journal journal;
	size_t count = 0;
	uint64_t last = 0, total = 0;
	start_sampling();
	for (size_t i = 1; i <= LEAKED; i++) {
		struct sampled_object object = allocation_sample(&(struct allocation){1, 1});
		last = object.id;
		if (object.is_tracked) {
			assert_in_range(count, 0, MOST_TRACKED_OBJECTS - 1);
			allocation_survived(tracked[count++] = object.id);
		}
		for (size_t at = 0; i % 1000 == 0 && at < count; at++) {
			if (!allocation_is_tracked(tracked[at])) {
				allocation_forget(tracked[at], true);
				tracked[at--] = tracked[--count];
			}
		}
	}
	stop_and_read(&journal);
	for (uint64_t id = last; id > last - LEAKED; id--) {
		struct journalled_object object = object_index_find(&journal.objects, id);
		total += object.fate == JOURNAL_OBJECT_SURVIVED ? object.stands_for : 0;
	}
	assert_in_range(total, LEAKED / 100 * 99, LEAKED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_weighs_its_size_over_its_chance),
		IN_SCRATCH_FOLDER(a_burst_of_allocations_costs_few_samples),
		IN_SCRATCH_FOLDER(a_growing_leak_is_thinned_out_and_keeps_its_total),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
