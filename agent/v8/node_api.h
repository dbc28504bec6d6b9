/* The few functions of Node-API that the agent uses, found by name. Each returns 0 for success. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct node_api {
	bool is_complete;
	int (*create_string)(void *environment, const char *text, size_t length, void **result);
	int (*has_property)(void *environment, void *object, const char *name, bool *result);
	int (*add_cleanup_hook)(void *environment, void (*hook)(void *), void *argument);
	/* A thread-safe function, by which another thread has the event loop call `call`. */
	int (*create_waker)(void *environment, void *function, void *resource, void *name, size_t queue_limit,
	                    size_t threads, void *finalizer_data, void *finalizer, void *context,
	                    void (*call)(void *environment, void *function, void *context, void *data),
	                    void **result);
	int (*unref_waker)(void *environment, void *waker);
	int (*call_waker)(void *waker, void *data, int blocking);
};

struct node_api node_api_find(void);
