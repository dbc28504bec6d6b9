/* Turns V8's code events into records. Thread-safe: every isolate and every collector thread sends them. */
#pragma once

#include "agent/v8/host.h"

void record_v8_event(const struct v8_host *host, const struct v8_event *event);
