/* Reads a stream on a thread of its own. Unpacking is a third of the work on a compressed recording, and this
 * moves it to a second processor. The thread takes no signals. */
#pragma once

#include "convert/read/perf/perf_stream.h"

struct read_ahead;

/* NULL if there is no second processor, or no thread to be had. Otherwise the stream is the thread's until
 * read_ahead_stop, and only its `file`, `start`, `swap` and limit may be looked at. */
struct read_ahead *read_ahead_start(struct perf_stream *stream);
/* As perf_stream_next. */
bool read_ahead_next(struct read_ahead *ahead, struct perf_record *record);
/* How far into the file the records that were handed out reach. */
uint64_t read_ahead_offset(const struct read_ahead *ahead);
/* Safe on NULL. Records that were not handed out are lost. */
void read_ahead_stop(struct read_ahead *ahead);
