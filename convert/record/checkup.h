/* The checks of `jitstack doctor`: what this machine allows a recorder to do, found by trying, and how to
 * allow more. They change nothing. */
#pragma once

#include "common/base/vector.h"

struct finding {
	const char *topic;
	char *text;
	char *remedy; /* NULL if all is well */
};

struct findings {
	struct finding *items;
	size_t count, capacity;
};

struct findings checkup_run(void);
void findings_free(struct findings *findings);
