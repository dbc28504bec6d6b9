#include "agent/v8/unlisted.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/core/own_memory.h"
#include "agent/core/writer.h"
#include "agent/v8/load_indexes.h"
#include "agent/v8/recorder.h"
#include "common/base/alloc.h"
#include "common/vm/v8_code.h"

/* Dead code is found too, and may point anywhere, so everything is read through copies. */
struct search {
	struct v8_host host;
	void *isolate;
	uint64_t first_index;
	struct copied_pages pages;
};

static bool is_readable(const struct memory *memory, uint64_t start, uint64_t size)
{
	uint8_t byte;
	for (uint64_t offset = 0; offset < size; offset += COPIED_PAGE_SIZE)
		if (!memory_read(memory, start + offset, &byte, 1))
			return false;
	return memory_read(memory, start + size - 1, &byte, 1);
}

/* As V8 would name it. */
static void put_name(const struct v8 *vm, const struct v8_code *code, struct v8_script *script,
                     struct buffer *name)
{
	char numbers[32];
	struct v8_location start = v8_locate(vm, script, v8_function_start(vm, code->function));
	snprintf(numbers, sizeof(numbers), ":%u:%u", start.line, start.column);
	buffer_put_text(name, "JS:");
	buffer_put_u8(name, V8_TIER_MARKS[code->tier]);
	v8_put_function_name(vm, code->function, name);
	buffer_put_u8(name, ' ');
	v8_put_script_origin(vm, script, name);
	buffer_put_text(name, numbers);
}

static void record_if_unlisted(void *context, uint64_t start, const struct v8_code *code)
{
	const struct search *search = context;
	const struct v8 *vm = &search->host.vm;
	uint64_t index = load_indexes_get(start);
	struct v8_script script;
	if ((index != UNKNOWN_LOAD_INDEX && index >= search->first_index) ||
	    !v8_function_script(vm, code->function, &script) || !is_readable(vm->memory, start, code->size))
		return;
	CLEANUP(buffer_free) struct buffer name = {0};
	put_name(vm, code, &script, &name);
	const struct v8_event event = {V8_CODE_ADDED,
	                               V8_EVENT_MACHINE_CODE,
	                               (const void *)(uintptr_t)start,
	                               code->size,
	                               &code->function,
	                               .name = {buffer_string(&name), name.size},
	                               .isolate = search->isolate};
	record_v8_event(&search->host, &event);
}

void record_unlisted_code(const struct v8_host *host, void *isolate, uint64_t first_index)
{
	void *start = NULL;
	size_t size = 0, page_size = getpagesize();
	if (!host->vm.version || !host->code_range || !writer_is_active())
		return;
	host->code_range(isolate, &start, &size);
	AUTO_FREE struct search *search = calloc(1, sizeof(*search));
	AUTO_FREE unsigned char *in_use = malloc(size / page_size + 1);
	if (!search || !in_use || mincore(start, size, in_use))
		return;
	struct memory memory = copied_memory(&search->pages);
	search->host = *host;
	search->host.vm.memory = &memory;
	search->isolate = isolate;
	search->first_index = first_index;
	for (size_t page = 0; page < size / page_size; page++) {
		uint64_t address = (uintptr_t)start + page * page_size;
		if ((in_use[page] & 1) && !is_amid_v8_builtins(address))
			v8_each_code(&search->host.vm, address, address + page_size, record_if_unlisted,
			             search);
	}
}
