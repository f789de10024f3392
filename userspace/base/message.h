/* Whole messages, with at most one descriptor each, over a SOCK_SEQPACKET socket. */
#ifndef PTS_BASE_MESSAGE_H
#define PTS_BASE_MESSAGE_H

#include <stddef.h>

/* fd may be -1. Returns 0 or -errno, and never raises SIGPIPE. */
int pts_message_send(int socket, const void *message, size_t size, int fd);
/*
 * Returns 0, -EPIPE if the peer has gone, -EPROTO for another size, or -errno. Gives the caller the
 * descriptor that came along, or -1, in *fd; if fd is NULL, closes it.
 */
int pts_message_receive(int socket, void *message, size_t size, int *fd);

#endif
