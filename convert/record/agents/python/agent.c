/* Python's agent can only be loaded as Python starts. */
#include "convert/record/agents/agents.h"
#include "convert/record/attach/traits.h"

static bool is_python(const struct target *target)
{
	return target_has_library(target, "libpython*") || target_exports(target, "_PyEval_EvalFrameDefault");
}

const struct agent python_agent = {
	.runtime = "python",
	.program = "python3",
	.example = "LD_PRELOAD=\"$(jitstack path python)\" python3 app.py",
	.file = "jitagent.python.so",
	.if_missing = INSTALL_REMEDY,
	.variable = AGENT_VARIABLE("PYTHON"),
	.recognises = is_python,
};
