#include "common/control/message.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

union file_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(CONTROL_MOST_FILES * sizeof(int))];
};

bool control_send(int socket, const struct control_message *message, const struct control_files *files)
{
	union file_space space = {0};
	struct iovec body = {(void *)message, offsetof(struct control_message, text) + strlen(message->text)};
	struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};
	if (files && files->count) {
		size_t size = files->count * sizeof(int);
		space.header = (struct cmsghdr){
			.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
		memcpy(CMSG_DATA(&space.header), files->fds, size);
		packet.msg_control = &space;
		packet.msg_controllen = CMSG_SPACE(size);
	}
	return sendmsg(socket, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

static void take_files(struct msghdr *packet, struct control_files *files)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(packet);
	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return;
	files->count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	memcpy(files->fds, CMSG_DATA(header), files->count * sizeof(int));
}

bool control_receive(int socket, struct control_message *message, struct control_files *files, int timeout_ms)
{
	union file_space space;
	struct iovec body = {message, sizeof(*message) - 1};
	/* The length leaves no room for a descriptor more than we can hold. */
	struct msghdr packet = {.msg_iov = &body,
	                        .msg_iovlen = 1,
	                        .msg_control = files ? &space : NULL,
	                        .msg_controllen = files ? CMSG_LEN(sizeof(files->fds)) : 0};
	memset(message, 0, sizeof(*message));
	if (files)
		files->count = 0;
	while (poll(&(struct pollfd){socket, POLLIN}, 1, timeout_ms) < 0 && errno == EINTR)
		continue;
	/* A peer that ends with a message unread causes one error, after which its own last messages follow.
	 */
	ssize_t size = recvmsg(socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size < 0 && errno == ECONNRESET)
		size = recvmsg(socket, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (size <= 0)
		return false;
	if (files)
		take_files(&packet, files);
	return true;
}

int control_files_take(struct control_files *files, enum control_file which)
{
	int fd = which < files->count ? files->fds[which] : -1;
	files->fds[which] = -1;
	return fd;
}

void control_files_close(struct control_files *files)
{
	for (; files->count; files->count--)
		if (files->fds[files->count - 1] >= 0)
			close(files->fds[files->count - 1]);
}

socklen_t control_address(struct sockaddr_un *address, const char *abstract_name)
{
	size_t length = strnlen(abstract_name, sizeof(address->sun_path) - 1);
	*address = (struct sockaddr_un){AF_UNIX};
	memcpy(address->sun_path + 1, abstract_name, length);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

struct ucred control_peer(int socket)
{
	struct ucred peer = {.uid = -1};
	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	return peer;
}
