#include "agent/v8/host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "agent/core/log.h"
#include "agent/core/own_memory.h"
#include "agent/v8/heap/heap_api.h"
#include "agent/v8/symbols.h"
#include "common/vm/v8/v8_code.h"

static int32_t exported_constant(void *unused, const char *name)
{
	char symbol[128];
	snprintf(symbol, sizeof(symbol), "v8dbg_%s", name);
	const int32_t *value = dlsym(RTLD_DEFAULT, symbol);
	return value ? *value : -1;
}

static void find_bytecode_sizes(struct v8_host *host)
{
	size_t size = 0;
	const uint8_t *table = host->vm.bytecode_count ? NULL
	                                               : find_symbol(host->set_event_handler,
	                                                             V8_BYTECODE_SIZES_SYMBOL, &size);
	v8_read_bytecode_sizes(&host->vm, &guarded_memory, (uintptr_t)table, size);
}

static void find_node(struct v8_host *host)
{
	host->event_loop = dlsym(RTLD_DEFAULT, "_ZN4node19GetCurrentEventLoopEPN2v87IsolateE");
	host->environment_of =
		dlsym(RTLD_DEFAULT, "_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE");
	host->add_cleanup_hook =
		dlsym(RTLD_DEFAULT, "_ZN4node25AddEnvironmentCleanupHookEPN2v87IsolateEPFvPvES3_");
	host->interrupt_environment =
		dlsym(RTLD_DEFAULT, "_ZN4node16RequestInterruptEPNS_11EnvironmentEPFvPvES2_");
	host->is_node = host->event_loop && host->environment_of && host->add_cleanup_hook &&
	                host->current_context && host->request_interrupt;
}

bool v8_host_find(struct v8_host *host, bool read_heap)
{
	const char *(*version)(void) = dlsym(RTLD_DEFAULT, "_ZN2v82V810GetVersionEv");
	*host = (struct v8_host){
		.current_isolate = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate13TryGetCurrentEv")
	                                   ?: dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv"),
		.current_context = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate17GetCurrentContextEv"),
		.set_event_handler = dlsym(
			RTLD_DEFAULT,
			"_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE"),
		.use_detailed_positions =
			dlsym(RTLD_DEFAULT,
	                      "_ZN2v811CpuProfiler38UseDetailedSourcePositionsForProfilingEPNS_7IsolateE"),
		.request_interrupt = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_"),
		.builtins_range = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate20GetEmbeddedCodeRangeEPPKvPm"),
		.code_range = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate12GetCodeRangeEPPvPm"),
		.set_flags = dlsym(RTLD_DEFAULT, "_ZN2v82V818SetFlagsFromStringEPKc"),
		.flags_are_frozen = dlsym(RTLD_DEFAULT, "_ZN2v88internal8FlagList8IsFrozenEv"),
		.line_number = dlsym(RTLD_DEFAULT, "_ZN2v813UnboundScript13GetLineNumberEi"),
		.vm.memory = &direct_memory,
		.bytecode_data = exported_constant(NULL, "class_BytecodeArray__data__uintptr_t"),
	};
	if (!version || !host->current_isolate || !host->set_event_handler)
		return false;
	find_node(host);
	if (read_heap && v8_identify(&host->vm, version(), exported_constant, NULL))
		find_bytecode_sizes(host);
	else if (read_heap)
		agent_log(
			"the layout of V8 %s is not known, so only names and the public line events are recorded; inlined functions will not show",
			version());
	host->can_observe_heap = host->is_node && host->vm.version && heap_api_find();
	return true;
}

struct internal_function {
	const char *name;
	void *address;
	bool was_searched;
};

static void *find_internal(const struct v8_host *host, struct internal_function *function)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	if (!function->was_searched)
		function->address = find_symbol(host->set_event_handler, function->name, NULL);
	function->was_searched = true;
	pthread_mutex_unlock(&lock);
	return function->address;
}

builtin_namer *v8_host_builtin_namer(const struct v8_host *host)
{
	static struct internal_function name = {"_ZN2v88internal8Builtins4nameENS0_7BuiltinE"};
	return find_internal(host, &name);
}

#define WASM "_ZN2v88internal4wasm"

/* From V8 13 on, the wrappers of imported functions belong to no module, but to one cache. */
void v8_host_list_webassembly(const struct v8_host *host, void *isolate, uint64_t script,
                              uint64_t native_module)
{
	static struct internal_function
		module_before_12 = {WASM "12NativeModule12LogWasmCodesEPNS0_7IsolateENS0_6ScriptE"},
		module = {WASM "12NativeModule12LogWasmCodesEPNS0_7IsolateENS0_6TaggedINS0_6ScriptEEE"},
		cache = {WASM "25GetWasmImportWrapperCacheEv"},
		wrappers_in_13 = {WASM "22WasmImportWrapperCache13LogForIsolateEPNS0_7IsolateE"},
		wrappers = {WASM
	                    "16WasmWrapperCacheINS1_21ImportWrapperCacheKeyEE13LogForIsolateEPNS0_7IsolateE"};
	int major = host->vm.version->major;
	void (*list_module)(uint64_t, void *, uint64_t) =
		find_internal(host, major < 12 ? &module_before_12 : &module);
	void *(*get_cache)(void) = major < 13 ? NULL : find_internal(host, &cache);
	void (*list_wrappers)(void *, void *) =
		get_cache ? find_internal(host, major == 13 ? &wrappers_in_13 : &wrappers) : NULL;
	if (list_module)
		list_module(native_module, isolate, script);
	if (list_wrappers)
		list_wrappers(get_cache(), isolate);
}

static struct address_range ask_for_range(void (*ask)(void *isolate, void **start, size_t *size),
                                          void *isolate)
{
	void *start = NULL;
	size_t size = 0;
	if (ask)
		ask(isolate, &start, &size);
	return (struct address_range){(uintptr_t)start, size};
}

struct address_range v8_host_code_range(const struct v8_host *host, void *isolate)
{
	return ask_for_range(host->code_range, isolate);
}

struct address_range v8_host_builtins(const struct v8_host *host, void *isolate)
{
	return ask_for_range(host->builtins_range, isolate);
}
