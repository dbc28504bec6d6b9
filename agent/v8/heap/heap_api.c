#include "agent/v8/heap/heap_api.h"

#include <dlfcn.h>

#define CALLBACK "EPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_"
#define GLOBALIZE "_ZN2v812api_internal18GlobalizeReferenceEPNS_8internal7IsolateE"

struct heap_api heap_api;
static uint64_t *(*handle_from_value)(void *isolate, uint64_t object);
static uint64_t *(*handle_from_slot)(void *isolate, uint64_t *object); /* before V8 12 */
static void (*make_weak)(uint64_t **handle);

static void *require(const char *name, bool *has_all)
{
	void *function = dlsym(RTLD_DEFAULT, name);
	*has_all &= function != NULL;
	return function;
}

bool heap_api_find(void)
{
	bool has_all = true;
	heap_api = (struct heap_api){
		require("_ZN2v87Isolate15GetHeapProfilerEv", &has_all),
		require("_ZN2v812HeapProfiler25StartSamplingHeapProfilerEmiNS0_13SamplingFlagsE", &has_all),
		require("_ZN2v812HeapProfiler24StopSamplingHeapProfilerEv", &has_all),
		require("_ZN2v87Isolate21AddGCPrologueCallback" CALLBACK "S2_", &has_all),
		require("_ZN2v87Isolate21AddGCEpilogueCallback" CALLBACK "S2_", &has_all),
		require("_ZN2v87Isolate24RemoveGCPrologueCallback" CALLBACK, &has_all),
		require("_ZN2v87Isolate24RemoveGCEpilogueCallback" CALLBACK, &has_all),
		require("_ZN2v87Isolate14GetStackSampleERKNS_13RegisterStateEPPvmPNS_10SampleInfoE",
	                &has_all),
		require("uv_loop_alive", &has_all),
		require("_ZN2v812api_internal13DisposeGlobalEPm", &has_all),
	};
	make_weak = require("_ZN2v812api_internal8MakeWeakEPPm", &has_all);
	handle_from_value = dlsym(RTLD_DEFAULT, GLOBALIZE "m");
	handle_from_slot = handle_from_value ? NULL : require(GLOBALIZE "Pm", &has_all);
	return has_all;
}

void heap_api_make_weak_handle(void *isolate, uint64_t object, uint64_t **handle)
{
	*handle = handle_from_value ? handle_from_value(isolate, object) : handle_from_slot(isolate, &object);
	make_weak(handle);
}

/* These stand for a RegisterState and a SampleInfo, with room to spare. */
bool heap_api_is_in_javascript(void *isolate)
{
	void *registers[8] = {NULL, __builtin_frame_address(0), __builtin_frame_address(0)}, *frame;
	struct {
		size_t frame_count;
		void *rest[15];
	} result = {0};
	heap_api.sample_stack(isolate, registers, &frame, 1, &result);
	return result.frame_count;
}
