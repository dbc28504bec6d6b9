/* jitagent.so: the Ruby hook's entry point. It defines nothing in Ruby, and runs no Ruby code. */
#include "agent/ruby/agent.h"

#include <stdatomic.h>

#include "agent/core/control.h"
#include "agent/core/side_stacks/signals.h"
#include "agent/core/writer.h"
#include "agent/ruby/allocation_events.h"
#include "agent/ruby/code_watch.h"
#include "agent/ruby/signal_stacks.h"
#include "agent/ruby/stacks.h"

static struct ruby_host host;
static bool is_fresh_child;

static bool start(void)
{
	stacks_forget();
	writer_facts(&(struct journal_fact){JOURNAL_FACT_RUBY_EVAL_MAIN, host.eval_main}, 1);
	/* The parent's files describe the code that a child inherits, and better. */
	if (!is_fresh_child)
		code_watch_report_existing();
	return true;
}

static void stop(void)
{
}

static void on_sample(const ucontext_t *context, bool is_unpaired)
{
	journal_ruby_stack(&host, context, is_unpaired);
}

static enum blocked_state on_blocked_thread(const struct blocked_thread *thread)
{
	return journal_blocked_stack(&host, thread);
}

static void go_on_in_child(void *unused)
{
	side_walks_note_fork();
	is_fresh_child = true;
	control_resume_in_child();
	is_fresh_child = false;
}

/* Only a child that runs Ruby code comes to the job. One that is about to exec must be left alone. */
static void on_fork(void)
{
	allocation_events_note_fork();
	host.postpone(0, go_on_in_child, NULL);
}

void Init_jitagent(void)
{
	static const struct agent_runtime runtime = {JOURNAL_RUNTIME_RUBY,
	                                             start,
	                                             stop,
	                                             on_sample,
	                                             on_fork,
	                                             &ruby_allocations,
	                                             .on_blocked_thread = on_blocked_thread,
	                                             .forget_names = side_walks_forget_names};
	static atomic_flag loaded = ATOMIC_FLAG_INIT;
	struct agent_options options;
	if (atomic_flag_test_and_set(&loaded))
		return;
	agent_options_read(&options, NULL);
	if (options.public_api_only || !ruby_host_find(&host))
		return;
	code_watch_install(&host);
	allocation_events_init(&host);
	signals_share(&host.file);
	signal_stacks_replace(&host.file);
	control_begin(&runtime, &options);
}
