#ifndef PTS_RECORDING_STREAM_H
#define PTS_RECORDING_STREAM_H

#include "recording/records.h"

/* A log holds many streams, each a sequence of rows of one kind. */
struct pts_stream {
	uint32_t kind;
	uint32_t process; /* Its number in this log, or 0 for rows about no one process. */
	uint32_t tid;	  /* For events; otherwise 0. */
};

static inline struct pts_stream pts_stream_of(enum pts_kind kind, uint32_t process)
{
	return (struct pts_stream){ .kind = kind, .process = process };
}

#endif
