/* A descriptor of ours in a process that may close it, and reuse its number, at any time. */
#ifndef PTS_SHIM_DESCRIPTOR_H
#define PTS_SHIM_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

/* All zeros is a closed one. */
struct pts_descriptor {
	int fd;
	dev_t device;
	ino_t inode;
};

/* Takes fd, and moves it out of the range of numbers that the job expects to get. */
struct pts_descriptor pts_descriptor_adopt(int fd);
bool pts_descriptor_is_ours(const struct pts_descriptor *descriptor);
void pts_descriptor_close(struct pts_descriptor *descriptor);

#endif
