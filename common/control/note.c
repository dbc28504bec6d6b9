#include "common/control/note.h"

#include <stdarg.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/control/environment.h"
#include "common/control/message.h"

/* What does not fit is left out. */
static void append(struct control_message *message, const char *text, size_t length)
{
	size_t used = strlen(message->text);
	memcpy(message->text + used, text, MIN(length, sizeof(message->text) - 1 - used));
}

/* NAME:PASSWORD, from the last option that names a recorder, as for an agent. */
static const char *find_recorder(char *const *environment)
{
	const char *recorder = NULL;
	for (const char *at = environment_value(environment, "JITAGENT_OPTIONS"); at && *at;
	     at += strspn(at, ", ")) {
		recorder = text_after(at, "recorder=") ?: recorder;
		at += strcspn(at, ",");
	}
	return recorder;
}

static void send_to(const char *name, size_t length, const struct control_message *message)
{
	struct sockaddr_un address;
	char own_name[sizeof(address.sun_path)] = "";
	memcpy(own_name, name, MIN(length, sizeof(own_name) - 1));
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (connection < 0)
		return;
	if (!connect(connection, (struct sockaddr *)&address, control_address(&address, own_name)))
		control_send(connection, message, NULL);
	close(connection);
}

void note_send(char *const *environment, pid_t pid, const char *program, ...)
{
	const char *recorder = find_recorder(environment), *colon = recorder ? strchr(recorder, ':') : NULL;
	if (!colon)
		return;
	struct control_message message = {CONTROL_NOTE, .number = pid};
	program = path_last_part(program);
	append(&message, colon + 1, strcspn(colon + 1, ","));
	append(&message, "\n", 1);
	append(&message, program, MIN(strcspn(program, "\n"), NAME_MAX));
	append(&message, "\n", 1);
	va_list parts;
	va_start(parts, program);
	for (const char *part; (part = va_arg(parts, const char *));)
		append(&message, part, strlen(part));
	va_end(parts);
	send_to(recorder, colon - recorder, &message);
}
