/* Since Linux 6.19 a sample's user frames may be deferred: its callchain ends in a cookie, and the frames
 * come in a record of their own when the thread next leaves the kernel, which may be any time later. This
 * puts them back into the samples, so that no other layer knows of it. A zeroed one is empty. */
#pragma once

#include "convert/read/perf/perf_stream.h"

struct perf_deferred {
	bool is_collected;
	struct int_map chain_by_cookie;
	struct intern_table chains;
	struct buffer joined;
};

/* Reads a stream's file from its start, and leaves the stream where it is. */
void perf_deferred_collect(struct perf_deferred *deferred, const struct perf_stream *stream);
/* Replaces a sample that has a known cookie by one that has the frames, and is valid until the next call. */
void perf_deferred_join(struct perf_deferred *deferred, struct perf_record *record);
void perf_deferred_free(struct perf_deferred *deferred);
