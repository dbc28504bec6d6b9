/* jitagent.node: the entry points, for Node and for other programs that embed V8. */
#include <dlfcn.h>
#include <pthread.h>

#include "agent/core/control.h"
#include "agent/core/log.h"
#include "agent/core/writer.h"
#include "agent/v8/async_callers.h"
#include "agent/v8/heap/folding.h"
#include "agent/v8/heap/tracked_objects.h"
#include "agent/v8/isolates.h"
#include "agent/v8/thread_names.h"
#include "agent/v8/workers.h"
#include "common/base/alloc.h"
#include "jitstack/v8_agent.h"

#define EXPORT __attribute__((visibility("default")))

static struct v8_host host;

static void journal_frame_facts(void)
{
	const struct journal_fact facts[] = {
		{JOURNAL_FACT_METHOD_SLOT, V8_BYTECODE_SLOT},
		{JOURNAL_FACT_BYTECODE_SLOT, V8_BYTECODE_OFFSET_SLOT},
		{JOURNAL_FACT_BYTECODE_BIAS, host.bytecode_data - V8_POINTER_TAG},
	};
	writer_facts(facts, ARRAY_SIZE(facts));
}

static bool start(void)
{
	if (host.bytecode_data > 0)
		journal_frame_facts();
	thread_names_record();
	isolates_follow(true);
	return true;
}

static void stop(void)
{
	isolates_follow(false);
}

static const char *start_allocations(bool tracks_objects)
{
	if (!host.can_observe_heap)
		return "allocations can be sampled only in Node 18, 20, 22, 24 and 26, and not with the option publicapi";
	folding_suspend(&host);
	isolates_sample_heaps(true);
	return NULL;
}

static void stop_allocations(void)
{
	isolates_sample_heaps(false);
	folding_resume();
}

static const struct allocation_source allocations = {.least_interval = 128 << 10,
                                                     .most_interval = 64 << 20,
                                                     .start = start_allocations,
                                                     .tick = tracked_objects_forget_orphans,
                                                     .stop = stop_allocations};

/* V8 freezes its flags once it is initialised, and aborts if one changes then. Node turns that off. */
static void ask_for_trampolines(bool is_node)
{
	if (host.flags_are_frozen ? host.flags_are_frozen() : !is_node)
		agent_log(
			"ignoring the option trampolines; start this V8 with --interpreted-frames-native-stack instead");
	else if (host.set_flags)
		host.set_flags("--interpreted-frames-native-stack");
}

/* A function is journalled with its bytecode, and is named only while it has that. */
static void forget_names(void)
{
}

/* False if there is nothing to record. */
static bool load(bool is_node, bool paused)
{
	static struct agent_runtime runtime = {
		JOURNAL_RUNTIME_V8,          start, stop, .allocations = &allocations, .needs_recorder = true,
		.forget_names = forget_names};
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static bool loaded, has_v8;
	struct agent_options options;
	pthread_mutex_lock(&lock);
	if (!loaded) {
		loaded = true;
		agent_options_read(&options, paused ? "paused" : NULL);
		has_v8 = v8_host_find(&host, !options.public_api_only);
		if (has_v8 && options.trampolines)
			ask_for_trampolines(is_node);
		if (has_v8 && is_node) {
			workers_watch(&host);
			thread_names_watch(&host);
		}
		if (host.can_observe_heap) {
			runtime.on_sample = async_callers_on_sample;
			runtime.on_blocked_thread = async_callers_on_blocked_thread;
		}
		if (has_v8)
			control_begin(&runtime, &options);
		else
			agent_log("this program does not export V8's API, so no code is recorded");
	}
	pthread_mutex_unlock(&lock);
	return has_v8;
}

EXPORT void jitagent_v8_install(void *isolate)
{
	if (load(false, false))
		isolates_add_unmanaged(&host, isolate ?: host.current_isolate());
}

/* The library that `jitstack record` preloads calls this in an interrupt of Node's main isolate. */
EXPORT void jitagent_node_start(void);

void jitagent_node_start(void)
{
	if (load(true, false))
		isolates_add(&host);
}

/* Node calls this in each thread that loads the agent. */
EXPORT void *napi_register_module_v1(void *environment, void *exports);

void *napi_register_module_v1(void *environment, void *exports)
{
	/* An attaching recorder has no other way to pass an option. */
	int (*has_property)(void *, void *, const char *, bool *) =
		dlsym(RTLD_DEFAULT, "napi_has_named_property");
	bool paused = false;
	if (has_property)
		has_property(environment, exports, "paused", &paused);
	if (load(true, paused))
		isolates_add(&host);
	return exports;
}
