#include "mpi-shim/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUT_OF_THE_WAY 700

struct pts_descriptor pts_descriptor_adopt(int fd)
{
	struct stat status;
	int moved = fcntl(fd, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);

	if (moved >= 0) {
		close(fd);
		fd = moved;
	}
	if (fstat(fd, &status))
		return (struct pts_descriptor){ 0 };
	return (struct pts_descriptor){ fd, status.st_dev, status.st_ino };
}

bool pts_descriptor_is_ours(const struct pts_descriptor *descriptor)
{
	struct stat status;

	return descriptor->inode && !fstat(descriptor->fd, &status) &&
	       status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
}

void pts_descriptor_close(struct pts_descriptor *descriptor)
{
	if (pts_descriptor_is_ours(descriptor))
		close(descriptor->fd);
	*descriptor = (struct pts_descriptor){ 0 };
}
