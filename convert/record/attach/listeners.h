/* The sockets on which a process itself listens. Going by its own descriptors means that we never talk to
 * another program that happens to hold the address. */
#pragma once

#include <netinet/in.h>

#include "convert/record/target.h"

struct tcp_listener {
	uint64_t inode;
	uint16_t port;
	socklen_t address_size;
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address;
};

struct tcp_listeners {
	struct tcp_listener *items;
	size_t count, capacity;
};

/* `link` is the start of what the descriptor stands for, such as "socket:[123]". */
typedef void descriptor_visitor(void *context, int32_t pid, const char *fd, const char *link);
void each_descriptor(int32_t pid, descriptor_visitor *visit, void *context);

struct tcp_listeners tcp_listeners_of(int32_t pid);
bool tcp_listeners_have(const struct tcp_listeners *listeners, const struct tcp_listener *wanted);
void tcp_listeners_free(struct tcp_listeners *listeners);
/* The name of a Unix socket that starts with `prefix`, for the caller to free; or NULL. It is the path that
 * the socket was bound to, or `@` and an abstract name. */
char *unix_listener_of(int32_t pid, const char *prefix);
