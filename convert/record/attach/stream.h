/* Talking over a stream socket to a process that may be busy, stopped or gone. Every wait has a limit. */
#pragma once

#include <sys/socket.h>

#include "common/base/buffer.h"

enum { STREAM_TIMEOUT_SECONDS = 15, STREAM_LONGEST_MESSAGE = 1 << 20 };

bool stream_connect(int socket, const struct sockaddr *address, socklen_t size);
bool stream_send(int socket, const void *bytes, size_t size);
/* Appends exactly `size` bytes. */
bool stream_receive(int socket, struct buffer *out, size_t size);
/* Appends up to and including `mark`; with NULL, up to the stream's end. */
bool stream_receive_until(int socket, struct buffer *out, const char *mark);
