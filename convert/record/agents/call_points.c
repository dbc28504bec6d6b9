#include "convert/record/agents/call_points.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/control/message.h"

static bool listen_at(int socket, const char *name)
{
	struct sockaddr_un address;
	return !fcntl(socket, F_SETFL, O_NONBLOCK) &&
	       !bind(socket, (struct sockaddr *)&address, control_address(&address, name)) &&
	       !listen(socket, SOMAXCONN);
}

/* In a user namespace, the agent would not know our root for root. */
static int listen_for(const struct target *target, const char *name)
{
	AUTO_CLOSE int listener = target_socket(target, AF_UNIX, SOCK_SEQPACKET);
	ACT_AS(target);
	return listen_at(listener, name) ? fd_take(&listener) : -1;
}

static int listen_here(const char *name)
{
	AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	return listen_at(listener, name) ? fd_take(&listener) : -1;
}

struct error *call_points_add(struct call_points *points, const struct target *target, const char **address)
{
	uint64_t random[2];
	if (getrandom(random, sizeof(random), 0) != sizeof(random))
		return error_from_errno(NULL, "cannot get random numbers");
	if (!*points->password)
		snprintf(points->password, sizeof(points->password), "%" PRIx64, random[1]);
	AUTO_FREE char *name = xformat("jitstack-%d-%" PRIx64, getpid(), random[0]);
	int listener = target ? listen_for(target, name) : listen_here(name);
	if (listener < 0)
		return error_from_errno(NULL, "cannot listen for agents");
	vector_push(points, (struct call_point){listener, xformat("%s:%s", name, points->password)});
	*address = vector_last(points)->address;
	return NULL;
}

void call_points_close(struct call_points *points)
{
	vector_each (point, points)
		close_indirect(&point->socket);
}

void call_points_free(struct call_points *points)
{
	call_points_close(points);
	vector_each (point, points)
		free(point->address);
	vector_free(points);
}
