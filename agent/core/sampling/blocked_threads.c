#include "agent/core/sampling/blocked_threads.h"

#include <errno.h>
#include <sys/socket.h>

#include "agent/core/own_fd.h"
#include "agent/core/sampling/thread_pointer.h"

static struct own_fd recorder;
static blocked_thread_handler *handle;

static enum blocked_state answer(const struct blocked_question *question)
{
	struct blocked_thread thread = {question->tid, thread_pointer_of(question->tid), question->pc,
	                                question->sp};
	return thread.thread_pointer ? handle(&thread) : BLOCKED_WITHOUT_SIDE_STACK;
}

void blocked_threads_start(int socket, blocked_thread_handler *handler)
{
	blocked_threads_stop();
	handle = handler;
	if (own_fd_adopt(&recorder, socket) && !handler)
		blocked_threads_stop();
}

int blocked_threads_socket(void)
{
	return own_fd_get(&recorder);
}

void blocked_threads_serve(void)
{
	struct blocked_packet packet;
	int socket = own_fd_get(&recorder);
	ssize_t size = recv(socket, &packet, sizeof(packet), MSG_DONTWAIT);
	if (size < (ssize_t)sizeof(packet.number)) {
		if (size >= 0 || errno != EAGAIN)
			blocked_threads_stop();
		return;
	}
	for (size_t i = 0; i < (size - sizeof(packet.number)) / sizeof(*packet.questions); i++)
		packet.questions[i].state = answer(&packet.questions[i]);
	send(socket, &packet, size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void blocked_threads_stop(void)
{
	own_fd_close(&recorder);
}
