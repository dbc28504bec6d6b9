/* The V8 that the agent finds itself in: its API, found by name, and its layout if that is a known one. */
#pragma once

#include "agent/v8/event.h"
#include "agent/v8/node_api.h"
#include "common/vm/v8_objects.h"

struct v8_host {
	void *(*current_isolate)(void);
	void (*set_event_handler)(void *isolate, int options, void (*handler)(const struct v8_event *event));
	void (*use_detailed_positions)(void *isolate);
	void (*request_interrupt)(void *isolate, void (*call)(void *isolate, void *data), void *data);
	void (*code_range)(void *isolate, void **start, size_t *size);
	void (*set_flags)(const char *flags);
	bool (*flags_are_frozen)(void); /* not every build exports it */
	int (*line_number)(const void *function, int script_offset);
	struct node_api node;

	struct v8 vm;          /* its version is NULL if the heap must not be read */
	int32_t bytecode_data; /* where bytecode starts in its array; -1 if not known */
};

/* False if there is no V8 whose API we can see. With `read_heap`, says so if the layout is unknown. */
bool v8_host_find(struct v8_host *host, bool read_heap);
