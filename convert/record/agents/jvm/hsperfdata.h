/* Reads the counters that a HotSpot JVM publishes in /tmp/hsperfdata_USER/PID. */
#pragma once

#include <stddef.h>

/* The value of a string counter, which points into `bytes`; NULL if there is none, or the file is damaged. */
const char *hsperfdata_string(const void *bytes, size_t size, const char *name);
