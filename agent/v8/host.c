#include "agent/v8/host.h"

#include <dlfcn.h>
#include <stdio.h>

#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "agent/v8/symbols.h"

enum { MOST_BYTECODES = 256 };

static int32_t exported_constant(const char *name)
{
	char symbol[128];
	snprintf(symbol, sizeof(symbol), "v8dbg_%s", name);
	const int32_t *value = dlsym(RTLD_DEFAULT, symbol);
	return value ? *value : -1;
}

/* The file may have been replaced since it was loaded, so the table must prove itself: each scale's row
 * starts with the four prefix bytecodes, of one byte each. */
static void find_bytecode_sizes(struct v8_host *host)
{
	size_t size = (size_t)V8_OPERAND_SCALES * MOST_BYTECODES;
	const uint8_t *table = find_data_symbol(
		host->set_event_handler, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE", &size);
	uint8_t copy[V8_OPERAND_SCALES * MOST_BYTECODES];
	if (!table || size > sizeof(copy) || size % V8_OPERAND_SCALES ||
	    !memory_read(&guarded_memory, (uintptr_t)table, copy, size))
		return;
	for (size_t row = 0; row < size; row += size / V8_OPERAND_SCALES)
		if (copy[row] != 1 || copy[row + 1] != 1 || copy[row + 2] != 1 || copy[row + 3] != 1)
			return;
	host->bytecode_sizes = table;
	host->bytecode_count = size / V8_OPERAND_SCALES;
}

bool v8_host_find(struct v8_host *host, bool read_heap)
{
	const char *(*version)(void) = dlsym(RTLD_DEFAULT, "_ZN2v82V810GetVersionEv");
	*host = (struct v8_host){
		.current_isolate = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv"),
		.set_event_handler = dlsym(
			RTLD_DEFAULT,
			"_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE"),
		.use_detailed_positions =
			dlsym(RTLD_DEFAULT,
	                      "_ZN2v811CpuProfiler38UseDetailedSourcePositionsForProfilingEPNS_7IsolateE"),
		.request_interrupt = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_"),
		.node = node_api_find(),
		.code_range = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate12GetCodeRangeEPPvPm"),
		.set_flags = dlsym(RTLD_DEFAULT, "_ZN2v82V818SetFlagsFromStringEPKc"),
		.line_number = dlsym(RTLD_DEFAULT, "_ZN2v813UnboundScript13GetLineNumberEi"),
		.vm.memory = &direct_memory,
		.bytecode_data = exported_constant("class_BytecodeArray__data__uintptr_t"),
	};
	if (!version || !host->current_isolate || !host->set_event_handler)
		return false;
	if (read_heap && v8_identify(&host->vm, version(), exported_constant))
		find_bytecode_sizes(host);
	else if (read_heap)
		agent_log(
			"the layout of V8 %s is not known, so only names and the public line events are recorded; inlined functions will not show",
			version());
	return true;
}
