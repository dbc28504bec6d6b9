/* The options that all agents share: a comma-separated list, from JITAGENT_OPTIONS and then from the
 * runtime's own way of passing them. docs/agents.md describes each. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct agent_options {
	char dir[PATH_MAX];
	uint64_t max_size;
	/* `jitstack record` sets these for the programs that it launches: its socket's name, and what to say
	 * there. */
	char recorder[64], password[64];
	bool paused;
	bool perf_map;
	bool public_api_only;
	bool trampolines;
};

/* `text` may be NULL. Options that make no sense are left out, and reported in one line. */
void agent_options_read(struct agent_options *options, const char *text);
