#include "tests/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "convert/read/jit/jitdump.h"

enum { THREADS = 4, LOADS_PER_THREAD = 500 };

static const uint8_t machine_code[100];

static bool start(const char *text)
{
	struct agent_options options;
	unsetenv("JITAGENT_OPTIONS");
	unsetenv("JITDUMPDIR");
	agent_options_read(&options, text);
	return writer_start(&options, JOURNAL_RUNTIME_OTHER);
}

static void *write_loads(void *unused)
{
	for (int i = 0; i < LOADS_PER_THREAD; i++)
		writer_load(&(struct code_load){machine_code, sizeof(machine_code), "code"}, NULL);
	return NULL;
}

/* Asserts that the dump holds whole records only. */
static size_t count_entries(pid_t pid)
{
	CLEANUP(jitdump_close) struct jitdump dump;
	CLEANUP(warnings_free) struct warnings warnings = {0};
	AUTO_FREE char *path = xformat("jit-%d.dump", pid);
	struct stat status;
	assert_null(jitdump_open(&dump, path));
	jitdump_index(&dump, &warnings);
	assert_int_equal(intern_count(&warnings.texts), 0);
	assert_int_equal(stat(path, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	return dump.entries.count;
}

TEST(options_come_from_the_environment_and_then_from_the_runtime)
{
	struct agent_options options;
	setenv("JITDUMPDIR", "/from/variable", true);
	setenv("JITAGENT_OPTIONS", "perfmap, maxsize=2k", true);
	agent_options_read(&options, NULL);
	assert_string_equal(options.dir, "/from/variable");
	assert_int_equal(options.max_size, 2048);
	agent_options_read(&options, "dir=/a folder/perfmap,maxsize=12Q,noperfmap,maxsize=3M");
	assert_string_equal(options.dir, "/a folder/perfmap");
	assert_int_equal(options.max_size, 3 << 20);
	assert_true(options.perf_map);
}

TEST(threads_write_whole_records)
{
	pthread_t threads[THREADS];
	assert_true(start(NULL));
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, write_loads, NULL), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	writer_move((uintptr_t)machine_code, 0x1000, sizeof(machine_code), 0);
	writer_stop();
	assert_int_equal(count_entries(getpid()), THREADS * LOADS_PER_THREAD + 1);
}

TEST(a_forked_child_writes_its_own_files_which_survive_a_kill)
{
	assert_true(start(NULL));
	pid_t child = fork();
	if (!child) {
		write_loads(NULL);
		raise(SIGKILL);
	}
	waitpid(child, NULL, 0);
	writer_stop();
	assert_int_equal(count_entries(child), LOADS_PER_THREAD);
	assert_int_equal(count_entries(getpid()), 0);
}

TEST(the_size_cap_stops_the_writer)
{
	assert_true(start("maxsize=4K"));
	write_loads(NULL);
	assert_false(writer_is_active());
	assert_in_range(count_entries(getpid()), 1, 4096 / sizeof(machine_code));
}

TEST(a_limit_on_file_size_does_not_kill_the_host)
{
	int status;
	pid_t child = fork();
	if (!child) {
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, 5000});
		start(NULL);
		write_loads(NULL);
		_exit(writer_is_active());
	}
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
	assert_in_range(count_entries(child), 1, LOADS_PER_THREAD - 1);
}

TEST(a_symlink_is_not_followed)
{
	AUTO_FREE char *path = xformat("jit-%d.dump", getpid());
	assert_int_equal(symlink("victim", path), 0);
	assert_false(start(NULL));
	assert_int_not_equal(access("victim", F_OK), 0);
}

TEST(a_descriptor_that_the_host_has_reused_is_left_alone)
{
	int next = dup(STDERR_FILENO);
	close(next);
	assert_true(start(NULL));
	close(next);
	assert_int_equal(open("hosts", O_WRONLY | O_CREAT, 0600), next);
	write_loads(NULL);
	assert_false(writer_is_active());
	assert_int_equal(lseek(next, 0, SEEK_END), 0);
	assert_int_equal(close(next), 0);
}

TEST(what_a_host_prints_to_a_closed_stream_stays_out_of_the_dump)
{
	int status;
	pid_t child = fork();
	if (!child) {
		close(STDIN_FILENO);
		close(STDOUT_FILENO);
		_exit(!start(NULL) || write(STDOUT_FILENO, "text", 4) > 0 ||
		      write(STDIN_FILENO, "text", 4) > 0);
	}
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
	assert_int_equal(count_entries(child), 0);
}

TEST(guarded_reads_cannot_fault)
{
	uint64_t value = 42;
	assert_int_equal(memory_word(&guarded_memory, (uintptr_t)&value), 42);
	assert_false(memory_read_word(&guarded_memory, 8, &value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_come_from_the_environment_and_then_from_the_runtime),
		IN_SCRATCH_FOLDER(threads_write_whole_records),
		IN_SCRATCH_FOLDER(a_forked_child_writes_its_own_files_which_survive_a_kill),
		IN_SCRATCH_FOLDER(the_size_cap_stops_the_writer),
		IN_SCRATCH_FOLDER(a_limit_on_file_size_does_not_kill_the_host),
		IN_SCRATCH_FOLDER(a_symlink_is_not_followed),
		IN_SCRATCH_FOLDER(a_descriptor_that_the_host_has_reused_is_left_alone),
		IN_SCRATCH_FOLDER(what_a_host_prints_to_a_closed_stream_stays_out_of_the_dump),
		cmocka_unit_test(guarded_reads_cannot_fault),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
