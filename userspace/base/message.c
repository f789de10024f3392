#include "base/message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "base/cleanup.h"

union control {
	struct cmsghdr header;
	char room[CMSG_LEN(sizeof(int))];
};

int pts_message_send(int socket, const void *message, size_t size, int fd)
{
	struct iovec data = { (void *)message, size };
	struct msghdr packet = { .msg_iov = &data, .msg_iovlen = 1 };
	union control control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };

	if (fd >= 0) {
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		packet.msg_control = &control;
		packet.msg_controllen = sizeof(control.room);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int pts_message_receive(int socket, void *message, size_t size, int *fd)
{
	struct iovec data = { message, size };
	union control control;
	struct msghdr packet = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control.room) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC));
	PTS_AUTO(fd) int passed = -1;

	if (fd)
		*fd = -1;
	if (got < 0)
		return -errno;
	const struct cmsghdr *header = CMSG_FIRSTHDR(&packet);

	if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == sizeof(control.room))
		memcpy(&passed, CMSG_DATA(header), sizeof(passed));
	if ((size_t)got != size)
		return got ? -EPROTO : -EPIPE;
	if (fd)
		*fd = pts_move_fd(&passed);
	return 0;
}
