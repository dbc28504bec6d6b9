/* The table of runtimes. */
#include "common/base/text.h"
#include "convert/space/runtime.h"

extern const struct runtime jvm_runtime, v8_runtime, ruby_runtime;

static const struct runtime native_runtime = {.name = "native"};
static const struct runtime kernel_runtime = {.name = "kernel"};
static const struct runtime other_jit_runtime = {.name = "jit"};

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
