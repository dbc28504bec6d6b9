/* A runtime: all that the generic layers need to know about one language's VM. Each is defined in its own
 * folder of convert/runtime/ and listed in convert/runtime/table.c. Generic code reaches it only through this
 * struct, and names no id but RUNTIME_NATIVE, RUNTIME_KERNEL and RUNTIME_JIT.
 *
 * Runtimes are constants, so any thread may read them. Every member but the name and the presentation is
 * optional. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jitstack/journal.h"

/* Frames and profiles store these. Views list runtimes in this order. */
enum runtime_id {
	RUNTIME_NATIVE,
	RUNTIME_KERNEL,
	RUNTIME_JVM,
	RUNTIME_V8,
	RUNTIME_RUBY,
	RUNTIME_PYTHON,
	RUNTIME_JIT, /* generated code of any other producer */
	RUNTIME_COUNT
};

/* The layers that call each member define these. */
struct code;
struct frame;
struct heap_frame;
struct intern_table;
struct jit_lines;
struct memory;
struct method;
struct physical_stack;
struct presentation;
struct process;
struct side_stack_kind;
struct snapshot_memory;
struct step;
struct vm_reader;
struct wait_rules;
struct warnings;
enum step_result;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there are a few, and the members go by layer. */
struct runtime {
	const char *name;                /* as it appears in output */
	enum journal_runtime journal_id; /* what its agent writes in a journal's header */
	/* True if a file with this name, without its directory, is the VM's library or program. */
	bool (*owns_module)(const char *name);
	/* How the views treat its frames: see convert/symbol/presentation.h. */
	const struct presentation *presentation;
	/* What its frames say of a wait: see convert/symbol/wait_rules.h. */
	const struct wait_rules *wait_rules;

	/* What code is at an address (convert/space/). */

	/* In a process that has mapped its module, dumps without a journal and perf maps are its own. */
	bool owns_plain_sources;
	/* All generated code in its process is another JIT's, whose files are read beside its agent's. */
	bool generates_no_code;
	/* It usually reports code a little after that has first run. */
	bool reports_code_late;
	/* A load may overwrite the end of an earlier one, whose remainder stays live. */
	bool loads_overlap;
	/* It maps the code in its own file twice, and may report only one of the two addresses. */
	bool maps_builtins_twice;
	/* True for code that the VM generates once, and never frees or moves. */
	bool (*is_permanent)(const struct code *code);
	/* Set if it frees bytecode without a report. Gives the size of the bytecode that a handle leads to
	 * now, which is any number if other data has taken its place; false if that cannot be read. */
	bool (*read_bytecode_size)(const struct memory *memory, uint64_t handle, uint32_t *size);
	/* Set if its agent names threads by what they are for. True for a name that the kernel has for them
	 * unless the program sets another, which is then preferred. */
	bool (*is_default_thread_name)(const char *name);
	/* Reads code and methods from a core or a live process. Returns NULL if the process has no such VM
	 * or, with a warning, if its layout is unknown. */
	struct vm_reader *(*open_reader)(struct snapshot_memory *memory, struct warnings *warnings);

	/* Unwinding (convert/unwind/). */

	/* Finds the caller of a frame of its generated code. The default is step_native. */
	enum step_result (*step)(struct step *step);
	/* The same for a trampoline that step_native has no rules for. It is offered the code of every
	 * source, and returns false for code that is not its own. */
	bool (*step_trampoline)(struct step *step);
	/* In a process that has mapped its module, it steps all generated code that no jitdump describes. */
	bool steps_unreported_code;
	/* Its compiled methods never call native code directly. */
	bool calls_native_through_stubs;
	/* All of its generated code keeps a frame pointer. */
	bool keeps_frame_pointer;
	/* The kernel's frame pointer walk loses or misnames its frames. */
	bool needs_stack_copies;
	/* Set if it keeps frames off the machine's stack; see side_stack.h. */
	const struct side_stack_kind *side_stack;
	/* Puts machine frames that it has moved into its heap in their place in a stack, or into an empty
	 * one. It leaves the stack alone unless all of them are sound. */
	void (*add_heap_frames)(struct process *process, const struct heap_frame *frames, size_t count,
	                        struct physical_stack *stack);
	/* Set if those are only async callers. True for the code that resumes an async function. */
	bool (*resumes_async_call)(const struct code *code);

	/* Names and lines (convert/symbol/). */

	/* Its name grammar. Fills in what a name from a jitdump or a perf map says, and returns true; or
	 * returns false and leaves the frame alone. */
	bool (*parse_name)(const char *name, struct intern_table *strings, struct frame *frame);
	/* Its names cannot be mistaken for another runtime's, so its code is recognised in any source. */
	bool has_distinct_names;
	/* Like parse_name, for a symbol of an ELF file. */
	bool (*parse_native_symbol)(const char *symbol, struct intern_table *strings, struct frame *frame);
	/* Adjusts a frame that was filled in from a method's record. */
	void (*adjust_method_frame)(const struct method *method, struct intern_table *strings,
	                            struct frame *frame);
	/* Replaces jit_lines_read for its functions. `*cache` starts as NULL, is kept between calls, and is
	 * passed to free_line_cache at the end if it was set. */
	void (*read_lines)(void **cache, struct jit_lines *lines, const struct code *code,
	                   const struct frame *function, struct intern_table *strings);
	void (*free_line_cache)(void *cache);
	/* Corrects the positions in an inline tree. Returns, for each of the code's ranges, the index of the
	 * range whose scope to show; or NULL if all are right. The caller frees the array. */
	uint32_t *(*correct_positions)(const struct code *code);
	/* A compiled method that makes no calls may have no positions. It then gets its first line. */
	bool leaf_methods_lack_positions;
	/* For a VM that shares its module with other code: true for the name of a function that every sampled
	 * allocation goes through, and that is left off the top of its stack. */
	bool (*is_allocator)(const char *name);
	/* Its source files may be generated, and name a source map. */
	bool has_source_maps;

	/* Debuggers (convert/debugger/). */

	/* The signals that it handles in normal operation, which a debugger should pass without stopping.
	 * Their names are separated by spaces. */
	const char *ordinary_signals;
};

extern const struct runtime *const runtime_table[RUNTIME_COUNT];

static inline const char *runtime_name(enum runtime_id id)
{
	return runtime_table[id]->name;
}

/* True if the frames of its running functions come from its side stack. */
static inline bool runtime_runs_on_side_stack(enum runtime_id id)
{
	return runtime_table[id]->side_stack && !runtime_table[id]->resumes_async_call;
}

/* The runtime with this name, or RUNTIME_JIT if there is none. */
enum runtime_id runtime_find(const char *name);
/* The runtime whose agent wrote a journal with this id, or RUNTIME_JIT if there is none. */
enum runtime_id runtime_of_journal(uint32_t journal_id);
/* The runtime that owns the module with this file name, or RUNTIME_NATIVE if there is none. */
enum runtime_id runtime_of_module(const char *name);
