/* cmocka, with the headers that it needs first, and a scratch folder for tests that write files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define TEST(name) static void name(void **state)
/* A test that runs in an empty folder of its own. */
#define IN_SCRATCH_FOLDER(name) \
	cmocka_unit_test_setup_teardown(name, enter_scratch_folder, leave_scratch_folder)

static inline int enter_scratch_folder(void **state)
{
	*state = xformat("%s/jitstack-test-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	return mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	return remove(path);
}

static inline int leave_scratch_folder(void **state)
{
	AUTO_FREE char *folder = *state;
	return chdir("/") || nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static inline void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

/* A fixed sequence, so that a failure can be repeated. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return *seed >> 33;
}
