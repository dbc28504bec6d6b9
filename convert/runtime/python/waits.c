/* What Python's threads wait for. Its functions in C have no Python frame, so the system call mostly tells.
 * Names have no class on 3.10. */
#include "convert/runtime/python/hooks.h"
#include "convert/symbol/wait_rules.h"

#define METHOD(class, name) class "." name, name

static const char *const primitives[] = {METHOD("Condition", "wait"),
                                         "Event.wait",
                                         METHOD("*Queue", "get"),
                                         METHOD("*Selector*", "select"),
                                         METHOD("*Connection*", "_recv"),
                                         METHOD("*Connection*", "_recv_bytes"),
                                         METHOD("*Connection*", "recv_bytes"),
                                         "SemLock.__enter__",
                                         NULL};

static const char *const idle[] = {
	/* asyncio, and the pools of concurrent.futures and multiprocessing */
	METHOD("BaseEventLoop", "_run_once"),
	"_worker",
	"_process_worker",
	METHOD("_ExecutorManagerThread", "wait_result_broken_or_wakeup"),
	METHOD("Pool", "_handle_tasks"),
	METHOD("Pool", "_wait_for_updates"),
	METHOD("Queue", "_feed"),
	/* socketserver */
	METHOD("BaseServer", "serve_forever"),
	/* Gunicorn */
	"Arbiter.sleep",
	METHOD("Arbiter", "wait_for_signals"),
	"SyncWorker.wait",
	"ThreadWorker.run",
	METHOD("ThreadWorker", "wait_for_and_dispatch_events"),
	NULL,
};

const struct wait_rules python_wait_rules = {
	.primitives = primitives,
	.kinds[WAIT_GC] = TEXT_LIST("tstate_wait_attach*", "stop_the_world*"),
	.idle = idle,
	.queues = TEXT_LIST(METHOD("*Queue", "get")),
	.thread_bodies = TEXT_LIST("Thread._bootstrap*", "_bootstrap*", METHOD("*", "run"), "*[Ww]orker*"),
	.modules = TEXT_LIST(PYTHON_PROGRAMS, PYTHON_LIBRARY),
	/* Its other locks are semaphores. */
	.global_lock_calls = TEXT_LIST("*pthread_cond_*wait*", "*pthread_mutex_lock*", "*lll_lock_wait*"),
};
