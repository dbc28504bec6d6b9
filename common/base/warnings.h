/* Things that went wrong without stopping the work. Each text is kept once, in order, for the command line
 * to print. A zeroed list is empty. */
#pragma once

#include "common/base/error.h"
#include "common/base/intern.h"

struct warnings {
	struct intern_table texts;
};

PRINTF_LIKE(2) void warnings_add(struct warnings *warnings, const char *format, ...);
/* Takes the error over. NULL adds nothing. */
void warnings_add_error(struct warnings *warnings, struct error *error);
void warnings_free(struct warnings *warnings);
