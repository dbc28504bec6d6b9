/* The threads of a profile for the Firefox Profiler, and what firefox.c shares with them. A thread has its
 * CPU time, waits, allocations and live objects together. Any other event makes a thread of its own. */
#pragma once

#include "convert/profile/timeline.h"
#include "convert/write/json_stream.h"

/* Times are in milliseconds, and written to the microsecond. */
enum { TIME_DECIMALS = 3 };

struct firefox_threads {
	struct json_stream *json;
	struct timeline timeline;
	uint32_t *node_of_stack;
	uint32_t wait_names[WAIT_KIND_COUNT];    /* strings */
	uint32_t first_events[EVENT_KIND_COUNT]; /* strings */
	double interval;                         /* the nanoseconds that a sample of weight 1 stands for */
};

/* A column with one value for each item of a vector. */
#define PUT_COLUMN(json, key, item, vector, put_value) \
	do {                                           \
		json_open(json, key, '[');             \
		vector_each (item, vector)             \
			put_value;                     \
		json_close(json, ']');                 \
	} while (0)

void put_constant_column(struct json_stream *json, const char *key, const char *value, size_t count);

/* It adds strings to the profile, and joins its tracks. The caller then fills in `node_of_stack`. */
void firefox_threads_init(struct firefox_threads *threads, struct json_stream *json, struct profile *profile);
void firefox_put_marker_schema(struct json_stream *json);
void firefox_put_threads(struct firefox_threads *threads);
void firefox_threads_free(struct firefox_threads *threads);
