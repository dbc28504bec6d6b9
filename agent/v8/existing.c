#include "agent/v8/existing.h"

#include <stdio.h>

#include "agent/core/own_memory.h"
#include "agent/v8/load_indexes.h"
#include "agent/v8/recorder.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/base/vector.h"
#include "common/vm/v8/v8_code.h"

/* `function` is 0 for a stub. */
struct existing_code {
	uint64_t start, size, function;
	bool is_bytecode;
};

static void record(const struct v8_host *host, void *isolate, const struct existing_code *code,
                   const char *name)
{
	const struct v8_event event = {V8_CODE_ADDED,
	                               code->is_bytecode ? V8_EVENT_BYTECODE : V8_EVENT_MACHINE_CODE,
	                               (const void *)(uintptr_t)code->start,
	                               code->size,
	                               code->function ? &code->function : NULL,
	                               .name = {name, strlen(name)},
	                               .isolate = isolate};
	record_v8_event(host, &event);
}

struct builtin {
	uint64_t start;
	int number;
};

static int compare_builtins(const void *a, const void *b)
{
	return COMPARE(((const struct builtin *)a)->start, ((const struct builtin *)b)->start);
}

/* Each builtin reaches up to the next. The bytecode handlers have the last numbers. */
static void record_copy(const struct v8_host *host, void *isolate, const struct builtin *sorted, int count,
                        uint64_t start)
{
	const char *(*name_of)(int) = v8_host_builtin_namer(host);
	int first_handler = count;
	while (first_handler && text_ends_with(name_of(first_handler - 1), "Handler"))
		first_handler--;
	for (const struct builtin *builtin = sorted; builtin < sorted + count; builtin++) {
		char name[256];
		snprintf(name, sizeof(name), "%s:%s",
		         builtin->number < first_handler ? "Builtin" : "BytecodeHandler",
		         name_of(builtin->number));
		record(host, isolate,
		       &(struct existing_code){start + builtin->start - sorted->start,
		                               builtin[1].start - builtin->start},
		       name);
	}
}

struct address_range record_builtins(const struct v8_host *host, void *isolate, const struct v8_roots *roots,
                                     bool with_shared_copy)
{
	struct address_range shared = v8_host_builtins(host, isolate);
	int count = (int)roots->builtin_count;
	AUTO_FREE struct builtin *builtins = calloc(count + 1, sizeof(*builtins));
	if (!builtins)
		return shared;
	for (int i = 0; i < count; i++)
		builtins[i] = (struct builtin){v8_builtin_entry(&host->vm, roots, (uintptr_t)isolate, i), i};
	qsort(builtins, count, sizeof(*builtins), compare_builtins);
	builtins[count].start = builtins->start + shared.size;
	bool has_own_copy = builtins->start != shared.start;
	if (with_shared_copy && (!has_own_copy || host->vm.version->runs_both_copies_of_builtins))
		record_copy(host, isolate, builtins, count, shared.start);
	if (has_own_copy)
		record_copy(host, isolate, builtins, count, builtins->start);
	return (struct address_range){builtins->start, shared.size};
}

/* Under the name that V8 would give it. */
static void record_function_code(const struct v8_host *host, void *isolate, const struct existing_code *code,
                                 enum v8_tier tier)
{
	const struct v8 *vm = &host->vm;
	CLEANUP(buffer_free) struct buffer name = {0};
	struct v8_script script;
	char numbers[32];
	if (!v8_function_script(vm, code->function, &script))
		return;
	struct v8_location start = v8_locate(vm, &script, v8_function_start(vm, code->function));
	snprintf(numbers, sizeof(numbers), ":%u:%u", start.line, start.column);
	buffer_put_text(&name, "JS:");
	buffer_put_u8(&name, V8_TIER_MARKS[tier]);
	v8_put_function_name(vm, code->function, &name);
	buffer_put_u8(&name, ' ');
	v8_put_script_origin(vm, &script, &name);
	buffer_put_text(&name, numbers);
	if (!name.failed)
		record(host, isolate, code, buffer_string(&name));
}

void record_existing_function(const struct v8_host *host, void *isolate, uint64_t function)
{
	const struct v8 *vm = &host->vm;
	uint64_t bytecode = v8_function_bytecode(vm, function),
		 managed = v8_function_webassembly(vm, function);
	struct v8_script script;
	struct v8_code code;
	if (managed && v8_function_script(vm, function, &script))
		record_existing_webassembly(host, isolate, script.object, managed);
	if (!bytecode)
		return;
	struct v8_array bytes = v8_bytecodes(vm, bytecode);
	record_function_code(host, isolate, &(struct existing_code){bytes.start, bytes.count, function, true},
	                     V8_IGNITION);
	const uint64_t starts[] = {v8_function_trampoline(vm, function),
	                           v8_function_sparkplug_code(vm, function)};
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (starts[i] && v8_describe_code(vm, starts[i], &code))
			record_function_code(host, isolate,
			                     &(struct existing_code){starts[i], code.size, function},
			                     code.tier);
}

void record_existing_webassembly(const struct v8_host *host, void *isolate, uint64_t script, uint64_t managed)
{
	uint64_t module = v8_managed_pointer(&guarded_memory, managed);
	if (module)
		v8_host_list_webassembly(host, isolate, script, module);
}

struct search {
	const struct v8_host *host;
	void *isolate;
	uint64_t first_index;
};

static bool is_readable(const struct memory *memory, uint64_t start, uint64_t size)
{
	uint8_t byte;
	for (uint64_t offset = 0; offset < size; offset += COPIED_PAGE_SIZE)
		if (!memory_read(memory, start + offset, &byte, 1))
			return false;
	return memory_read(memory, start + size - 1, &byte, 1);
}

/* Sparkplug's code does not lead to its function. If no function has led to it, it is dead. */
static void record_if_unlisted(void *context, uint64_t start, const struct v8_code *found)
{
	const struct search *search = context;
	const struct existing_code code = {start, found->size, found->function};
	uint64_t index = load_indexes_get(start);
	if ((index != UNKNOWN_LOAD_INDEX && index >= search->first_index) ||
	    !is_readable(search->host->vm.memory, start, found->size))
		return;
	if (found->function)
		record_function_code(search->host, search->isolate, &code, found->tier);
	else if (found->tier == V8_IGNITION)
		record(search->host, search->isolate, &code,
		       found->is_regular_expression ? "RegExp:Regular expression code" : "Stub:[wrapper]");
}

void record_unlisted_code(const struct v8_host *host, void *isolate, uint64_t page, uint64_t first_index)
{
	v8_each_code(&host->vm, page, page + COPIED_PAGE_SIZE, record_if_unlisted,
	             &(struct search){host, isolate, first_index});
}
