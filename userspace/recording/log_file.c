#include "recording/log_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/lock.h"

/* A quarter of the usual limit. */
#define MAX_OPEN 256

struct pts_descriptor {
	struct pts_log_file *file; /* NULL if it is free. */
	int fd, readers;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t became_idle = PTHREAD_COND_INITIALIZER;
static struct pts_descriptor descriptors[MAX_OPEN];

static void close_descriptor(struct pts_descriptor *descriptor)
{
	if (!descriptor || !descriptor->file)
		return;
	close(descriptor->fd);
	descriptor->file->descriptor = NULL;
	descriptor->file = NULL;
}

/* They take turns. NULL if all are being read from. */
static struct pts_descriptor *idle_descriptor(void)
{
	static size_t turn;

	for (size_t tried = 0; tried < MAX_OPEN; tried++) {
		struct pts_descriptor *descriptor = &descriptors[turn++ % MAX_OPEN];

		if (!descriptor->readers)
			return descriptor;
	}
	return NULL;
}

static int open_in(struct pts_descriptor *descriptor, struct pts_log_file *file)
{
	struct stat status;

	close_descriptor(descriptor);
	PTS_AUTO(fd) int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || fstat(fd, &status))
		return -errno;
	if (file->length < 0) {
		file->length = status.st_size;
		file->inode = status.st_ino;
	} else if (status.st_ino != file->inode) {
		return -ESTALE;
	}
	*descriptor = (struct pts_descriptor){ file, pts_move_fd(&fd) };
	file->descriptor = descriptor;
	return 0;
}

/* Returns the descriptor, which stays open until end_reading(); or -errno. */
static int begin_reading(struct pts_log_file *file)
{
	PTS_HOLD(&lock);

	while (!file->descriptor) {
		struct pts_descriptor *idle = idle_descriptor();
		int rc = idle ? open_in(idle, file) : -pthread_cond_wait(&became_idle, &lock);

		if (rc)
			return rc;
	}
	file->descriptor->readers++;
	return file->descriptor->fd;
}

static void end_reading(struct pts_log_file *file)
{
	PTS_HOLD(&lock);

	if (!--file->descriptor->readers)
		pthread_cond_broadcast(&became_idle);
}

int pts_log_file_open(struct pts_log_file *file, const char *path)
{
	file->length = -1;
	file->path = strdup(path);

	int fd = file->path ? begin_reading(file) : -ENOMEM;

	if (fd < 0)
		return fd;
	end_reading(file);
	return 0;
}

void pts_log_file_release(struct pts_log_file *file)
{
	PTS_HOLD(&lock);

	close_descriptor(file->descriptor);
	free(file->path);
}

ssize_t pts_log_file_read(struct pts_log_file *file, void *out, size_t size, int64_t offset)
{
	int fd = begin_reading(file);

	if (fd < 0)
		return fd;
	ssize_t got = pread(fd, out, size, offset);

	if (got < 0)
		got = -errno;
	end_reading(file);
	return got;
}
