/* Starts the agent in CPython. From 3.11 on, that reads a variable of its launcher's as it works out its
 * paths, also under -I. So a program that merely links libpython gets no agent until it starts Python. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "agent/preload/preload.h"
#include "common/control/handover.h"

static void may_be_starting(void)
{
	static atomic_bool has_started;
	if (has_started || !find_symbol(RTLD_DEFAULT, "_PyEval_EvalFrameDefault") ||
	    atomic_exchange(&has_started, true))
		return;
	void (*start)(void) = agent_entry(AGENT_VARIABLE("PYTHON"), "jitagent_python_start");
	if (start)
		start();
}

/* Earlier versions read no variable of their own under -I, and lack this export. */
static void prepare(void)
{
	if (!find_symbol(RTLD_DEFAULT, "Py_Version"))
		may_be_starting();
}

const struct agent_loader python_loader = {prepare, "__PYVENV_LAUNCHER__", may_be_starting};
