/* The recorder's end of common/control/blocked_threads.h. A zeroed line is closed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/control/blocked_threads.h"

struct agent_line {
	bool is_open;
	int socket;
	uint64_t packets;
	uint64_t silent_until; /* it has not answered, and is not asked again before this */
};

/* Fills in the states of at most MOST_BLOCKED_QUESTIONS. False if the agent does not answer at once. */
bool agent_line_ask(struct agent_line *line, struct blocked_question *questions, size_t count);
void agent_line_close(struct agent_line *line);
