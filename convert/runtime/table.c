/* The table of runtimes, and what the health summary advises for each. */
#include "common/base/text.h"
#include "convert/runtime/python/trampolines.h"
#include "convert/space/runtime.h"
#include "convert/symbol/remedies.h"

extern const struct runtime jvm_runtime, v8_runtime, ruby_runtime, python_runtime;
extern const struct presentation native_presentation, kernel_presentation, other_jit_presentation;

static const struct runtime native_runtime = {.name = "native", .presentation = &native_presentation};
static const struct runtime kernel_runtime = {.name = "kernel", .presentation = &kernel_presentation};
/* CPython's trampolines are generated code like any other JIT's. */
static const struct runtime other_jit_runtime = {
	.name = "jit",
	.presentation = &other_jit_presentation,
	.step_trampoline = python_step_trampoline,
	.parse_name = python_parse_name,
	.has_distinct_names = true,
};

const struct runtime *const runtime_table[RUNTIME_COUNT] = {
	[RUNTIME_NATIVE] = &native_runtime, [RUNTIME_KERNEL] = &kernel_runtime,
	[RUNTIME_JVM] = &jvm_runtime,       [RUNTIME_V8] = &v8_runtime,
	[RUNTIME_RUBY] = &ruby_runtime,     [RUNTIME_PYTHON] = &python_runtime,
	[RUNTIME_JIT] = &other_jit_runtime,
};

enum runtime_id runtime_find(const char *name)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (text_equal(name, runtime_name(id)))
			return id;
	return RUNTIME_JIT;
}

enum runtime_id runtime_of_journal(uint32_t journal_id)
{
	for (enum runtime_id id = 0; journal_id != JOURNAL_RUNTIME_OTHER && id < RUNTIME_COUNT; id++)
		if (runtime_table[id]->journal_id == journal_id)
			return id;
	return RUNTIME_JIT;
}

enum runtime_id runtime_of_module(const char *name)
{
	for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++)
		if (runtime_table[id]->owns_module && runtime_table[id]->owns_module(name))
			return id;
	return RUNTIME_NATIVE;
}

/* Each of these functions is exported, so a stripped interpreter has its name too. */
const char *remedy_for_missing_frames(const char *function)
{
	static const struct {
		const char *function, *remedy;
	} interpreters[] = {
		{"_PyEval_EvalFrameDefault",
	         "get Python's frames: use `jitstack record`, with Python 3.10 to 3.14; for a later version, set PYTHONPERFSUPPORT=1"},
		{"rb_vm_exec",
	         "get Ruby's frames: use `jitstack record`, and see whether `jitstack doctor` finds Ruby's agent"},
		{"Perl_runops_standard", "use a profiler for Perl, whose frames jitstack cannot read"},
		{"execute_ex", "use a profiler for PHP, whose frames jitstack cannot read"},
		{"lua_pcallk", "use a profiler for Lua, whose frames jitstack cannot read"},
	};
	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
		if (text_equal(function, interpreters[i].function))
			return interpreters[i].remedy;
	return NULL;
}

const char *remedy_for_tier(const char *tier)
{
	return text_equal(tier, "maglev")
	               ? "for exact lines, run Node with `--no-maglev`, which may change its speed: that compiler keeps no positions"
	               : NULL;
}
