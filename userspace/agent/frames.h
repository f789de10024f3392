/* The frames that the log has already. It is bounded: a frame that it forgot is logged again. */
#ifndef PTS_AGENT_FRAMES_H
#define PTS_AGENT_FRAMES_H

#include "base/lock.h"
#include "recording/writer.h"

#define PTS_FRAMES_MOST_SLOTS (1 << 18) /* 6 MiB. */

/* All zeros is an empty one. */
struct pts_frames {
	pthread_mutex_t lock; /* For adding. Looking up takes none. */
	struct pts_frame_slot *slots;
	size_t capacity, count;
	int64_t last_id;
};

/* Any thread. Gives the frame's id, whatever frame.id holds, and logs the frame if it is new. */
int64_t pts_frames_intern(struct pts_frames *frames, struct pts_writer *writer,
			  struct pts_frame_row frame);
/* While no other thread uses it: grows the table, or at its largest empties it. */
void pts_frames_make_room(struct pts_frames *frames);
void pts_frames_release(struct pts_frames *frames);

#endif
