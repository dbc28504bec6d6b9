/* Profiles for the tests of filters and analyses. They are read as stored JSON Lines, in a scratch folder. */
#pragma once

#include "tests/unit/unit.h"

#include "convert/profile/profile.h"

/* Frames as JSON. */
#define FRAME(name, runtime, kind, more) \
	"{\"name\":\"" name "\",\"runtime\":\"" runtime "\",\"kind\":\"" kind "\"" more "}"
#define FIELD(key, text) ",\"" key "\":\"" text "\""
#define AT(file, line) FIELD("file", file) ",\"line\":" #line
#define JAVA(name, line) FRAME(name, "jvm", "compiled", AT("A.java", line) FIELD("tier", "c2"))
#define NATIVE(name, module) FRAME(name, "native", "compiled", FIELD("module", module))
#define KERNEL(name) FRAME(name, "kernel", "compiled", "")

enum { PERIOD = 5000000, MOST_FRAMES = 10 };

/* Some equal samples. Each is one PERIOD after the last. A list of them ends in a zeroed one. */
struct samples {
	unsigned count;
	const char *frames[MOST_FRAMES]; /* from the root */
	/* These stand in for what is left out: 7, the pid, "main", "cpu-clock", PERIOD and "root". */
	int32_t pid, tid;
	const char *thread, *event;
	uint64_t weight;
	const char *end;
};

#define SAMPLES(...) ((const struct samples[]){__VA_ARGS__, {0}})

/* Writes the samples to a file, and returns its name. */
const char *store_samples(const struct samples *samples);
/* Adds the samples as the profile's next side. */
void add_side(struct profile *profile, const struct samples *samples);
/* The index of the function with that label, which must exist. */
uint32_t function_named(const struct profile *profile, const char *label);
/* Reads the whole of an open input, and gives a line for each sample, with its frames from the root. Plumbing
 * that is marked stands in parentheses. The text lasts until the next call. */
const char *list_stacks(struct input *input);
