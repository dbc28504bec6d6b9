/* What launched processes tell the recorder about agents that could not be loaded as usual. A build may start
 * a thousand processes with the same trouble, so each text is reported once, with the first process that had
 * it and a count. A zeroed list is empty. */
#pragma once

#include "common/base/warnings.h"
#include "common/control/message.h"

struct note;

struct notes {
	struct intern_table texts;
	VECTOR(struct note) by_text;
};

/* Takes a CONTROL_NOTE from process `sender`, and ignores one that lacks the password. It cuts up the text.
 */
void notes_take(struct notes *notes, struct control_message *message, int32_t sender, const char *password);
/* Adds a warning for each text, and leaves the list empty. */
void notes_finish(struct notes *notes, struct warnings *warnings);
