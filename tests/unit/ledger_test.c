/* The ledger's accounts of a real child process, whose runs are made up. */
#include "tests/unit/unit.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "convert/record/sample/accounts.h"

#define WORK (30 * MILLISECOND)

/* Returns a child that has used WORK of CPU time, and has stopped. */
static pid_t start_child(void)
{
	pid_t child = fork();
	assert_true(child >= 0);
	if (!child) {
		while (clock_read(CLOCK_PROCESS_CPUTIME_ID) < WORK)
			;
		_exit(raise(SIGSTOP));
	}
	assert_int_equal(waitpid(child, NULL, WUNTRACED), child);
	return child;
}

/* Returns the time that the account has in the end. */
static uint64_t end_child(struct ledger *ledger, pid_t child)
{
	kill(child, SIGKILL);
	assert_int_equal(waitpid(child, NULL, 0), child);
	struct process_account *process = account_of_process(ledger, child);
	ledger->pass++;
	account_read_process(ledger, process);
	assert_true(process->is_gone);
	return process->time.used;
}

TEST(a_process_that_was_never_read_has_the_time_of_its_runs)
{
	CLEANUP(ledger_free) struct ledger ledger = {.pass = 1};
	pid_t child = start_child();
	ledger_note_run(&ledger, child, child, clock_now(), WORK);
	assert_int_equal(end_child(&ledger, child), WORK);
}

TEST(time_that_a_hypervisor_stole_does_not_come_back_when_the_process_ends)
{
	const uint64_t stolen = SECOND, last = 7 * MILLISECOND;
	CLEANUP(ledger_free) struct ledger ledger = {.pass = 1};
	pid_t child = start_child();
	struct process_account *process = account_of_process(&ledger, child);
	account_read_process(&ledger, process);
	uint64_t reading = process->time.used;
	assert_in_range(reading, WORK, stolen);
	ledger_note_run(&ledger, child, child, process->time.read_at + last, reading + stolen + last);
	assert_int_equal(end_child(&ledger, child), reading + last);
}

/* Most children have not run yet when fork returns, so their clocks read 0. */
TEST(a_new_process_is_not_taken_for_one_that_has_ended)
{
	CLEANUP(ledger_free) struct ledger ledger = {.pass = 1};
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();
		assert_true(child >= 0);
		if (!child)
			_exit(raise(SIGSTOP));
		struct process_account *process = account_of_process(&ledger, child);
		account_read_process(&ledger, process);
		bool seemed_gone = process->is_gone;
		end_child(&ledger, child);
		assert_false(seemed_gone);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_process_that_was_never_read_has_the_time_of_its_runs),
		cmocka_unit_test(time_that_a_hypervisor_stole_does_not_come_back_when_the_process_ends),
		cmocka_unit_test(a_new_process_is_not_taken_for_one_that_has_ended),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
