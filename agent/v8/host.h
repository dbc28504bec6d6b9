/* The V8 that the agent finds itself in: its API, found by name, and its layout if that is a known one. */
#pragma once

#include "agent/v8/event.h"
#include "common/vm/v8/v8_objects.h"

struct v8_host {
	void *(*current_isolate)(void); /* NULL on a thread that has entered none */
	void *(*current_context)(void *isolate);
	void (*set_event_handler)(void *isolate, int options, void (*handler)(const struct v8_event *event));
	void (*use_detailed_positions)(void *isolate);
	void (*request_interrupt)(void *isolate, void (*call)(void *isolate, void *data), void *data);
	void (*code_range)(void *isolate, void **start, size_t *size);
	void (*builtins_range)(void *isolate, void **start, size_t *size);
	void (*set_flags)(const char *flags);
	bool (*flags_are_frozen)(void); /* not every build exports it */
	int (*line_number)(const void *function, int script_offset);

	/* Node's API for embedders. If `is_node` is set, all but the last function are there. */
	bool is_node;
	void *(*event_loop)(void *isolate); /* NULL outside an environment */
	void *(*environment_of)(void *context);
	void (*add_cleanup_hook)(void *isolate, void (*hook)(void *argument), void *argument);
	void (*interrupt_environment)(void *environment, void (*call)(void *argument), void *argument);

	bool can_observe_heap; /* it is Node, its layout is known, and heap_api.h has been found */

	struct v8 vm;          /* its version is NULL if the heap must not be read */
	int32_t bytecode_data; /* where bytecode starts in its array; -1 if not known */
};

struct address_range {
	uint64_t start, size;
};

/* False if there is no V8 whose API we can see. With `read_heap`, says so if the layout is unknown. */
bool v8_host_find(struct v8_host *host, bool read_heap);
/* Where an isolate has its generated code, and where V8's binary has the builtins. Each is empty if it is not
 * known. */
struct address_range v8_host_code_range(const struct v8_host *host, void *isolate);
struct address_range v8_host_builtins(const struct v8_host *host, void *isolate);

/* These use functions that are no part of V8's API, so the layout must be a known one. The first call of each
 * may read the binary's symbol table. Thread-safe. */

typedef const char *builtin_namer(int number);
/* NULL if the function is not found. */
builtin_namer *v8_host_builtin_namer(const struct v8_host *host);
/* Has V8 send an event for each piece of a module's code. */
void v8_host_list_webassembly(const struct v8_host *host, void *isolate, uint64_t script,
                              uint64_t native_module);
