/* The part of V8's public API for observing the heap. Call each function on the isolate's thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum v8_collection {
	V8_SCAVENGE = 1,
	V8_MINOR_MARKING = 2,
	V8_FULL_COLLECTION = 4,
	V8_INCREMENTAL_MARKING =
		8, /* the start of a full collection's concurrent phase; in V8 10.2, its end */
};

enum { V8_EACH_COLLECTION = V8_SCAVENGE | V8_MINOR_MARKING | V8_FULL_COLLECTION };
enum { V8_COLLECTION_IS_FORCED = 4 };

typedef void v8_collection_callback(void *isolate, enum v8_collection kind, int flags, void *data);

extern struct heap_api {
	void *(*profiler)(void *isolate);
	bool (*start_sampling)(void *profiler, uint64_t interval, int stack_depth, int flags);
	void (*stop_sampling)(void *profiler);
	void (*add_prologue)(void *isolate, v8_collection_callback *call, void *data, int kinds);
	void (*add_epilogue)(void *isolate, v8_collection_callback *call, void *data, int kinds);
	void (*remove_prologue)(void *isolate, v8_collection_callback *call, void *data);
	void (*remove_epilogue)(void *isolate, v8_collection_callback *call, void *data);
	void (*sample_stack)(void *isolate, const void *registers, void **frames, size_t most, void *result);
	int (*loop_is_alive)(const void *loop); /* libuv's */
	void (*dispose_handle)(uint64_t *handle);
} heap_api;

/* False if a function is missing. Call it once, before anything else here. */
bool heap_api_find(void);
/* Sets `*handle` to a weak handle, which follows the object as it moves. V8 sets it to NULL when the object
 * dies, so the variable must stay in its place. */
void heap_api_make_weak_handle(void *isolate, uint64_t object, uint64_t **handle);
bool heap_api_is_in_javascript(void *isolate);
