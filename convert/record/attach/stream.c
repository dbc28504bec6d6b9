#include "convert/record/attach/stream.h"

#include <sys/time.h>

#include "common/base/text.h"

bool stream_connect(int socket, const struct sockaddr *address, socklen_t size)
{
	const struct timeval limit = {STREAM_TIMEOUT_SECONDS};
	return !setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) &&
	       !setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) &&
	       !connect(socket, address, size);
}

bool stream_send(int socket, const void *bytes, size_t size)
{
	return send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

bool stream_receive(int socket, struct buffer *out, size_t size)
{
	if (!size)
		return true;
	uint8_t *room = size <= STREAM_LONGEST_MESSAGE ? buffer_extend(out, size) : NULL;
	return room && recv(socket, room, size, MSG_WAITALL) == (ssize_t)size;
}

bool stream_receive_until(int socket, struct buffer *out, const char *mark)
{
	for (uint8_t byte; out->size < STREAM_LONGEST_MESSAGE;) {
		ssize_t count = recv(socket, &byte, 1, 0);
		if (count <= 0)
			return !count && !mark;
		buffer_put_u8(out, byte);
		if (mark && text_ends_with(buffer_string(out), mark))
			return true;
	}
	return false;
}
