/* jitagent.python.so: the Python agent's entry point. It calls no function of Python's, so it works before
 * the interpreter has started and after that has ended, and Python code cannot see it. */
#include "agent/python/agent.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/core/control.h"
#include "agent/core/linking/loaded_file.h"
#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "agent/core/side_stacks/side_walk.h"
#include "agent/core/side_stacks/signals.h"
#include "agent/python/forks.h"
#include "agent/python/hidden_thread.h"
#include "agent/python/stacks.h"
#include "common/base/alloc.h"
#include "common/control/note.h"

static bool start(void)
{
	side_walks_forget();
	return true;
}

static void stop(void)
{
}

static void go_on_in_child(void)
{
	side_walks_note_fork();
	control_resume_in_child();
}

/* A failure must leave no message for the program's next dlerror. */
static uint64_t lookup(void *unused, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);
	if (!address)
		dlerror();
	return (uintptr_t)address;
}

static bool confirm_layout(const struct agent_options *options)
{
	AUTO_FREE struct copied_pages *pages = calloc(1, sizeof(*pages));
	CLEANUP(buffer_free) struct buffer why_not = {0};
	struct memory memory = copied_memory(pages);
	struct cpython vm;
	if (!pages)
		return false;
	if (cpython_identify(&vm, &memory, lookup, NULL, &why_not)) {
		stacks_init(&vm);
		return true;
	}
	if (*options->recorder)
		note_send(environ, 0, program_invocation_name, buffer_string(&why_not), NULL);
	else
		agent_log("%s", buffer_string(&why_not));
	return false;
}

void jitagent_python_start(void)
{
	static const struct agent_runtime runtime = {JOURNAL_RUNTIME_PYTHON,
	                                             start,
	                                             stop,
	                                             journal_python_stack,
	                                             forks_note_child,
	                                             .on_blocked_thread = journal_blocked_stack,
	                                             .forget_names = side_walks_forget_names};
	static atomic_flag loaded = ATOMIC_FLAG_INIT;
	struct agent_options options;
	struct dl_phdr_info file;
	uint64_t mark = lookup(NULL, CPYTHON_MARK);
	if (!mark || !loaded_file_find(&file, mark) || atomic_flag_test_and_set(&loaded))
		return;
	agent_options_read(&options, NULL);
	if (options.public_api_only || !confirm_layout(&options))
		return;
	signals_share(&file);
	forks_watch(&file, go_on_in_child);
	hide_control_thread(&file);
	control_begin(&runtime, &options);
}
