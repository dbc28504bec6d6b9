/* What the generic layers know about V8. */
#include "common/base/text.h"
#include "common/vm/v8/node_threads.h"
#include "common/vm/v8/v8_code.h"
#include "convert/runtime/v8/hooks.h"
#include "convert/runtime/v8/line_rows.h"

static bool is_permanent(const struct code *code)
{
	static const char *const builtins[] = {"Builtin:", "BytecodeHandler:"};
	return text_starts_with_any(code->name, builtins, ARRAY_SIZE(builtins));
}

static bool is_default_thread_name(const char *name)
{
	return node_main_thread_name(name) || text_equal(name, NODE_UNNAMED_WORKER);
}

/* Inline allocation calls the runtime only to be sampled, so those frames count too. */
static bool is_allocator(const char *name)
{
	static const char *const classes[] = {"AllocationCounter::",
	                                      "MainAllocator::",
	                                      "HeapAllocator::",
	                                      "LocalHeap::Allocate",
	                                      "Heap::Allocate",
	                                      "Space::",
	                                      "SpaceWithLinearArea::",
	                                      "NewSpace::",
	                                      "PagedSpace",
	                                      "LargeObjectSpace::",
	                                      "NewLargeObjectSpace::",
	                                      "OldLargeObjectSpace::",
	                                      "CodeLargeObjectSpace::",
	                                      "Factory::AllocateRaw",
	                                      "Factory::NewFillerObject",
	                                      "Runtime_AllocateIn"};
	const char *internal = text_after(name, "v8::internal::");
	return internal ? text_starts_with_any(internal, classes, ARRAY_SIZE(classes)) ||
	                          strstr(internal, ">::AllocateRaw")
	                : text_after(name, "CEntry_") != NULL;
}

extern const struct presentation v8_presentation;
extern const struct wait_rules v8_wait_rules;

const struct runtime v8_runtime = {
	.name = "v8",
	.presentation = &v8_presentation,
	.wait_rules = &v8_wait_rules,
	.journal_id = JOURNAL_RUNTIME_V8,
	/* The second view is near the code that calls them, and V8 11.3 reports only the first. */
	.maps_builtins_twice = true,
	.is_permanent = is_permanent,
	.read_bytecode_size = v8_read_bytecode_size,
	.is_default_thread_name = is_default_thread_name,
	.open_reader = v8_reader_open,
	.step = step_v8,
	.keeps_frame_pointer = true,
	.side_stack = &v8_async_callers,
	.resumes_async_call = v8_resumes_async_call,
	.parse_name = v8_parse_name,
	.has_distinct_names = true,
	.parse_native_symbol = v8_parse_builtin_symbol,
	.adjust_method_frame = v8_adjust_method_frame,
	.read_lines = v8_read_lines,
	.free_line_cache = v8_free_line_cache,
	.is_allocator = is_allocator,
	.has_source_maps = true,
};
