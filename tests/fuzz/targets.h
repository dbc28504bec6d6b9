/* The fuzz targets. Each puts its input in the place of one file of a small real recording, and runs
 * jitstack's own commands on that, so that the input reaches all that uses it, from its parser to the
 * writers. They run in a folder that workspace.py has filled. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MOST_COMMANDS = 12 };

struct fuzz_target {
	const char *name;
	/* In `file` and `commands`, @ stands for the pid in the input's header, which chooses the
	 * recording. */
	const char *file;
	const char *commands[MOST_COMMANDS];
	int (*run)(const uint8_t *bytes, size_t size); /* in place of both, for an input that is no file */
};

/* Ends in a zeroed one. */
extern const struct fuzz_target fuzz_targets[];
