/* What the generic layers know about HotSpot. */
#include "common/base/text.h"
#include "convert/runtime/jvm/c2_positions.h"
#include "convert/runtime/jvm/hooks.h"

static bool owns_module(const char *name)
{
	return text_equal(name, "libjvm.so");
}

static bool is_permanent(const struct code *code)
{
	return code->facts &&
	       (code->facts->role == JOURNAL_CODE_STUB || code->facts->role == JOURNAL_CODE_INTERPRETER);
}

static uint32_t *correct_positions(const struct code *code)
{
	return text_equal(code->facts->tier, "c2") ? c2_correct_positions(code) : NULL;
}

/* The stubs through which compiled code allocates. JDK 25 has renamed them. */
static bool is_allocator(const char *name)
{
	static const char *const prefixes[] = {"_new_instance_Java", "_new_array_", "_multianewarray",
	                                       "C1 Runtime ", "C2 Runtime "};
	return text_starts_with_any(name, prefixes, ARRAY_SIZE(prefixes)) ||
	       text_ends_with(name, " Runtime1 stub");
}

extern const struct presentation jvm_presentation;
extern const struct wait_rules jvm_wait_rules;

const struct runtime jvm_runtime = {
	.name = "jvm",
	.presentation = &jvm_presentation,
	.wait_rules = &jvm_wait_rules,
	.journal_id = JOURNAL_RUNTIME_JVM,
	.owns_module = owns_module,
	.owns_plain_sources = true,
	.reports_code_late = true,
	.is_permanent = is_permanent,
	.open_reader = hotspot_reader_open,
	.step = step_hotspot,
	.calls_native_through_stubs = true,
	/* Compiled code keeps a frame pointer only when told to, and a pc in the interpreter names no method.
         */
	.needs_stack_copies = true,
	.add_heap_frames = jvm_add_heap_frames,
	.parse_name = jvm_parse_name,
	.correct_positions = correct_positions,
	.leaf_methods_lack_positions = true,
	.is_allocator = is_allocator,
	/* It checks for null, for safepoints and for division by zero with these. A real crash ends in
           SIGABRT. */
	.ordinary_signals = "SIGSEGV SIGBUS SIGFPE",
};
