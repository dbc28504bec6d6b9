/* jitagent.node: the entry points, for Node and for other programs that embed V8. */
#include <pthread.h>

#include "agent/core/log.h"
#include "agent/core/writer.h"
#include "agent/v8/recorder.h"
#include "common/base/alloc.h"
#include "jitstack/v8_agent.h"

#define EXPORT __attribute__((visibility("default")))

enum { POINTER_TAG = 1, INTERPRETED_FRAME_BYTECODE_SLOT = 32, INTERPRETED_FRAME_OFFSET_SLOT = 40 };

static struct v8_host host;
static bool started;

static void on_event(const struct v8_event *event)
{
	record_v8_event(&host, event);
}

static void journal_interpreter(void)
{
	CLEANUP(buffer_free) struct buffer record = {0};
	size_t start = record_begin(&record, JOURNAL_FACTS, record_clock());
	journal_put_fact(&record, JOURNAL_FACT_METHOD_SLOT, INTERPRETED_FRAME_BYTECODE_SLOT);
	journal_put_fact(&record, JOURNAL_FACT_BYTECODE_SLOT, INTERPRETED_FRAME_OFFSET_SLOT);
	journal_put_fact(&record, JOURNAL_FACT_BYTECODE_BIAS, host.bytecode_data - POINTER_TAG);
	record_end(&record, start);
	writer_journal(&record);
}

static void start(void)
{
	struct agent_options options;
	agent_options_read(&options, NULL);
	if (!v8_host_find(&host, !options.public_api_only)) {
		agent_log("this program does not export V8's API, so no code is recorded");
		return;
	}
	started = writer_start(&options, JOURNAL_RUNTIME_V8);
	if (started && host.bytecode_data > 0)
		journal_interpreter();
	if (started && options.trampolines && host.set_flags)
		host.set_flags("--interpreted-frames-native-stack");
}

EXPORT void jitagent_v8_install(void *isolate)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start);
	if (!started)
		return;
	isolate = isolate ?: host.current_isolate();
	if (host.use_detailed_positions)
		host.use_detailed_positions(isolate);
	host.set_event_handler(isolate, V8_EVENTS_WITH_EXISTING_CODE, on_event);
}

/* Node calls this in each thread that loads the agent. */
EXPORT void *napi_register_module_v1(void *environment, void *exports);

void *napi_register_module_v1(void *environment, void *exports)
{
	jitagent_v8_install(NULL);
	return exports;
}
