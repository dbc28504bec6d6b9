/* Line tables from V8's public events, for a V8 whose heap must not be read. Sparkplug, Maglev and code that
 * existed before the agent send none, and they do not say which inlined function a position is in. */
#pragma once

#include "agent/v8/host.h"
#include "common/jit/records.h"

/* For the three kinds of line event. Thread-safe. */
void public_lines_note(const struct v8_event *event);
/* Appends the rows that were noted for the code that this event adds. Thread-safe. */
void public_lines_take(const struct v8_host *host, const struct v8_event *event, const char *file,
                       struct buffer *rows);
