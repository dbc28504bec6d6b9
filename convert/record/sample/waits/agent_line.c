#include "convert/record/sample/waits/agent_line.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"

/* The agent may be waiting for a processor, or be stopped with its process. All other looks wait meanwhile.
 */
enum { ANSWER_TIMEOUT_MS = 5 };

bool agent_line_ask(struct agent_line *line, struct blocked_question *questions, size_t count)
{
	if (!line->is_open || clock_now() < line->silent_until)
		return false;
	struct blocked_packet packet = {++line->packets};
	size_t size = sizeof(packet.number) + count * sizeof(*questions);
	memcpy(packet.questions, questions, count * sizeof(*questions));
	if (send(line->socket, &packet, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno != EAGAIN) {
		agent_line_close(line);
		return false;
	}
	uint64_t deadline = clock_now() + ANSWER_TIMEOUT_MS * MILLISECOND;
	while (clock_now() < deadline &&
	       poll(&(struct pollfd){line->socket, POLLIN}, 1, ANSWER_TIMEOUT_MS) > 0) {
		ssize_t received = recv(line->socket, &packet, sizeof(packet), MSG_DONTWAIT);
		if (received <= 0)
			return false;
		if (received != (ssize_t)size || packet.number != line->packets)
			continue;
		for (size_t i = 0; i < count; i++)
			questions[i].state = packet.questions[i].state;
		return true;
	}
	line->silent_until = clock_now() + MILLISECOND;
	return false;
}

void agent_line_close(struct agent_line *line)
{
	if (line->is_open)
		close(line->socket);
	*line = (struct agent_line){0};
}
