/* Resources that are released when their scope ends. Never mix these with goto. */
#ifndef PTS_BASE_CLEANUP_H
#define PTS_BASE_CLEANUP_H

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PTS_AUTO(kind) __attribute__((cleanup(pts_drop_##kind)))

/* Defines the kind for PTS_AUTO(kind) on a pointer to type. */
#define PTS_DEFINE_DROP(kind, type, release)                                                       \
	static inline void pts_drop_##kind(__typeof__(type) **pointer)                             \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}

/* Yields the pointer and clears the variable. */
#define PTS_MOVE(pointer)                                                                          \
	({                                                                                         \
		__auto_type pts_moved_ = (pointer);                                                \
		(pointer) = NULL;                                                                  \
		pts_moved_;                                                                        \
	})

#define PTS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* For input only: on output, check fclose(). */
PTS_DEFINE_DROP(file, FILE, fclose)
PTS_DEFINE_DROP(listing, DIR, closedir)

static inline void pts_drop_memory(void *pointer)
{
	free(*(void **)pointer);
}

static inline void pts_drop_fd(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline int pts_move_fd(int *fd)
{
	int moved = *fd;

	*fd = -1;
	return moved;
}

#endif
