#include "agent/v8/host.h"

#include <dlfcn.h>
#include <stdio.h>

#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "agent/v8/symbols.h"
#include "common/vm/v8_code.h"

static int32_t exported_constant(void *unused, const char *name)
{
	char symbol[128];
	snprintf(symbol, sizeof(symbol), "v8dbg_%s", name);
	const int32_t *value = dlsym(RTLD_DEFAULT, symbol);
	return value ? *value : -1;
}

static void find_bytecode_sizes(struct v8_host *host)
{
	size_t size = sizeof(host->vm.bytecode_sizes);
	const uint8_t *table = find_data_symbol(host->set_event_handler, V8_BYTECODE_SIZES_SYMBOL, &size);
	v8_read_bytecode_sizes(&host->vm, &guarded_memory, (uintptr_t)table, size);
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
		.flags_are_frozen = dlsym(RTLD_DEFAULT, "_ZN2v88internal8FlagList8IsFrozenEv"),
		.line_number = dlsym(RTLD_DEFAULT, "_ZN2v813UnboundScript13GetLineNumberEi"),
		.vm.memory = &direct_memory,
		.bytecode_data = exported_constant(NULL, "class_BytecodeArray__data__uintptr_t"),
	};
	if (!version || !host->current_isolate || !host->set_event_handler)
		return false;
	if (read_heap && v8_identify(&host->vm, version(), exported_constant, NULL))
		find_bytecode_sizes(host);
	else if (read_heap)
		agent_log(
			"the layout of V8 %s is not known, so only names and the public line events are recorded; inlined functions will not show",
			version());
	return true;
}
