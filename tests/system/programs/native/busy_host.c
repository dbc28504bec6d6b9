/* A host of the agent core alone, for the thread sanitizer. Its threads report code and write as a signal
 * handler does, while it forks, and while its agent is stopped and started. It runs until its input ends. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/core/control.h"
#include "agent/core/writer.h"
#include "common/base/clock.h"

enum { THREADS = 3, PAUSE_MICROSECONDS = 200 };

static const uint8_t machine_code[64];
static atomic_bool is_done;

static bool start(void)
{
	return true;
}

static void stop(void)
{
}

static void on_sample(const ucontext_t *context, bool is_unpaired)
{
	uint8_t bytes[64];
	struct buffer record = buffer_over(bytes, sizeof(bytes));
	journal_put_unload(&record, clock_now(), 1);
	writer_journal_from_handler(&record);
}

static void report_code(void)
{
	uint64_t index = writer_load(&(struct code_load){machine_code, sizeof(machine_code), "code"}, NULL);
	writer_move((uintptr_t)machine_code, 0x1000, sizeof(machine_code), index);
}

static void *work(void *unused)
{
	for (; !is_done; usleep(PAUSE_MICROSECONDS)) {
		report_code();
		on_sample(NULL, true);
	}
	return NULL;
}

int main(void)
{
	static const struct agent_runtime runtime = {JOURNAL_RUNTIME_OTHER, start, stop, on_sample};
	struct agent_options options;
	pthread_t threads[THREADS];
	int status = 0;
	agent_options_read(&options, NULL);
	control_begin(&runtime, &options);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	while (!status && getchar() != EOF) {
		pid_t child = fork();
		if (!child) {
			report_code();
			_exit(0);
		}
		waitpid(child, &status, 0);
		dprintf(STDOUT_FILENO, "%d\n", child);
	}
	is_done = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	writer_stop();
	return status != 0;
}
