/* What Python's threads wait for. Its functions in C have no Python frame, so the system call mostly tells.
 * A name has no module, and on 3.10 no class, so functions are known by their files. */
#include "convert/runtime/python/hooks.h"
#include "convert/symbol/wait_rules.h"

static const char *const primitives[] = {
	"*/threading.py:*wait",
	"*/queue.py:*get",
	"*/selectors.py:*",
	"*/multiprocessing/connection.py:*",
	"*/multiprocessing/queues.py:*get",
	"*/multiprocessing/synchronize.py:*",
	NULL,
};

static const char *const idle[] = {
	"*/asyncio/base_events.py:*_run_once",
	"*/asyncio/runners.py:*run", /* below a loop that is written in C */
	"*/concurrent/futures/process.py:_process_worker",
	"*/concurrent/futures/process.py:*wait_result_broken_or_wakeup",
	"*/concurrent/futures/thread.py:_worker",
	"*/gevent/hub.py:*run",
	"*/gunicorn/arbiter.py:*sleep",
	"*/gunicorn/arbiter.py:*wait_for_signals",
	"*/gunicorn/workers/gthread.py:*run",
	"*/gunicorn/workers/gthread.py:*wait_for_and_dispatch_events",
	"*/gunicorn/workers/sync.py:*wait",
	"*/multiprocessing/forkserver.py:main",
	"*/multiprocessing/pool.py:worker",
	"*/multiprocessing/pool.py:*_handle_results",
	"*/multiprocessing/pool.py:*_handle_tasks",
	"*/multiprocessing/pool.py:*_wait_for_updates",
	"*/multiprocessing/queues.py:*_feed",
	"*/multiprocessing/resource_tracker.py:main",
	"*/socketserver.py:*serve_forever",
	NULL,
};

const struct wait_rules python_wait_rules = {
	.names_have_files = true,
	.primitives = primitives,
	/* Without the GIL, the collector stops all threads. */
	.kinds[WAIT_GC] = TEXT_LIST("tstate_wait_attach*", "stop_the_world*"),
	.idle = idle,
	.queues = TEXT_LIST("*/queue.py:*get"),
	.thread_bodies = TEXT_LIST("*/threading.py:*", "*[:.]run", "*:*[Ww]orker"),
	.modules = TEXT_LIST(PYTHON_PROGRAMS, PYTHON_LIBRARY),
	/* Its other locks are semaphores. */
	.global_lock_calls = TEXT_LIST("*pthread_cond_*wait*", "*pthread_mutex_lock*", "*lll_lock_wait*"),
};
