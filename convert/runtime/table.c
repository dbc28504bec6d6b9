/* The table of runtimes. */
#include "common/base/text.h"
#include "convert/runtime/python/trampolines.h"
#include "convert/space/runtime.h"

extern const struct runtime jvm_runtime, v8_runtime, ruby_runtime;
extern const struct presentation native_presentation, kernel_presentation, other_jit_presentation;

static const struct runtime native_runtime = {.name = "native", .presentation = &native_presentation};
static const struct runtime kernel_runtime = {.name = "kernel", .presentation = &kernel_presentation};
/* CPython has no row of its own: all that we know of it is the trampolines in its perf maps. */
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
	[RUNTIME_RUBY] = &ruby_runtime,     [RUNTIME_JIT] = &other_jit_runtime,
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
