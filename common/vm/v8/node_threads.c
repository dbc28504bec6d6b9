#include "common/vm/v8/node_threads.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { WORD = 8, VTABLE_FUNCTIONS = 16 };
/* glibc's struct pthread has the routine somewhere in this part, and the argument right after it. */
enum { DESCRIPTOR_SEARCHED_FROM = 1024, DESCRIPTOR_SEARCHED_TO = 2048 };
/* libuv has one routine, in the small source file of NODE_POOL_SYMBOL. */
enum { POOL_FILE_SIZE = 4096 };
/* A node::worker::Worker has its pthread_t near its start. The other offsets count from there. */
enum { WORKER_SEARCHED_SIZE = 256, WORKER_ID = 112, WORKER_NAME = 128 };
/* A PlatformWorkerData starts with the queue that the DelayedTaskScheduler has after a semaphore. */
enum { SCHEDULER_QUEUE = 32 };

static bool has_bare_names(const struct node_image *node)
{
	return node->version && node->version->major == 13;
}

const char *node_main_thread_name(const char *kernels_name)
{
	return text_equal(kernels_name, "node") || text_equal(kernels_name, "nodejs") ? "node-MainThread"
	                                                                              : NULL;
}

static void set_name(struct node_thread *thread, const char *name)
{
	snprintf(thread->name, sizeof(thread->name), "%s", name);
}

static bool is_pool_routine(const struct node_image *node, uint64_t address)
{
	return node->pool && address - (node->pool - POOL_FILE_SIZE) < 2 * POOL_FILE_SIZE;
}

/* A std::string of libstdc++'s is a pointer and a length, and a short text follows them. False if this is
 * none, or is empty. */
static bool read_string(const struct memory *memory, uint64_t string, char *text, size_t size)
{
	uint64_t bytes = memory_word(memory, string), length = memory_word(memory, string + WORD);
	bool is_short = bytes == string + 2 * WORD;
	if (is_short ? length >= 2 * WORD : length > memory_word(memory, string + 2 * WORD))
		return false;
	length = MIN(length, size - 1);
	text[length] = '\0';
	return length && memory_read(memory, bytes, text, length) && strlen(text) == length;
}

static void name_worker(const struct node_image *node, struct node_thread *thread)
{
	uint64_t words[WORKER_SEARCHED_SIZE / WORD];
	size_t at = 0;
	if (!memory_read(node->memory, thread->argument, words, sizeof(words)) ||
	    words[0] != node->worker_vtable + VTABLE_FUNCTIONS)
		return;
	while (at < ARRAY_SIZE(words) && words[at] != thread->descriptor)
		at++;
	uint64_t fields = thread->argument + at * WORD, id = memory_word(node->memory, fields + WORKER_ID);
	if (at == ARRAY_SIZE(words) || !id || id > UINT32_MAX)
		set_name(thread, "worker");
	else if (!read_string(node->memory, fields + WORKER_NAME, thread->name, sizeof(thread->name)) ||
	         text_equal(thread->name, NODE_UNNAMED_WORKER))
		snprintf(thread->name, sizeof(thread->name), "worker-%" PRIu64, id);
}

static bool is_node_routine(const struct node_image *node, uint64_t address)
{
	return address >= node->code_start && address < node->code_end;
}

void node_name_new_thread(const struct node_image *node, struct node_thread *thread)
{
	if (is_pool_routine(node, thread->routine))
		set_name(thread, "libuv-worker");
	else if (is_node_routine(node, thread->routine) && node->worker_vtable)
		name_worker(node, thread);
}

static void read_start(const struct node_image *node, struct node_thread *thread)
{
	uint64_t words[(DESCRIPTOR_SEARCHED_TO - DESCRIPTOR_SEARCHED_FROM) / WORD];
	if (!memory_read(node->memory, thread->descriptor + DESCRIPTOR_SEARCHED_FROM, words, sizeof(words)))
		return;
	for (size_t i = 0; i + 1 < ARRAY_SIZE(words) && !thread->routine; i++) {
		if (is_node_routine(node, words[i]) || is_pool_routine(node, words[i])) {
			thread->routine = words[i];
			thread->argument = words[i + 1];
		}
	}
}

static bool is_unnamed_and_nodes(const struct node_thread *thread)
{
	return thread->routine && !thread->name[0];
}

/* If `scheduler` is what its name says, names it and the threads to which it hands V8's tasks. */
static bool name_platform(const struct node_image *node, struct node_thread *scheduler,
                          struct node_thread *threads, size_t count)
{
	uint64_t queue = memory_word(node->memory, scheduler->argument + SCHEDULER_QUEUE);
	for (struct node_thread *thread = threads; queue && thread < threads + count; thread++) {
		if (is_unnamed_and_nodes(thread) && thread->routine != scheduler->routine &&
		    memory_word(node->memory, thread->argument) == queue) {
			set_name(thread, has_bare_names(node) ? "V8Worker" : "node-V8Worker");
			set_name(scheduler, "DelayedTaskScheduler");
		}
	}
	return scheduler->name[0];
}

void node_name_threads(const struct node_image *node, struct node_thread *threads, size_t count)
{
	struct node_thread *without_argument = NULL;
	size_t without_argument_count = 0;
	for (struct node_thread *thread = threads; thread < threads + count; thread++) {
		read_start(node, thread);
		node_name_new_thread(node, thread);
		if (is_unnamed_and_nodes(thread) && !thread->argument) {
			without_argument = thread;
			without_argument_count++;
		}
	}
	/* A watchdog for SIGINT has none either, and the two cannot be told apart. */
	if (without_argument_count == 1)
		set_name(without_argument, "SignalInspector");
	for (struct node_thread *thread = threads; thread < threads + count; thread++)
		if (is_unnamed_and_nodes(thread) && name_platform(node, thread, threads, count))
			return;
}
