/* A look at a living rank that logs nothing. */
#ifndef PTS_AGENT_RANK_READER_GLANCE_H
#define PTS_AGENT_RANK_READER_GLANCE_H

#include "agent/rank_reader.h"

#define PTS_CALL_NAME_SIZE 64

struct pts_rank_glance {
	uint64_t world;
	uint32_t main_tid;		 /* 0 until MPI_Init returns. */
	uint64_t calls, messages, bytes; /* Since its start, modulo 2^64. */
	uint64_t small_messages;	 /* Since the glance before. */
	/* The call that its main thread is in. */
	uint32_t site;
	int32_t peer;
	int64_t entered; /* 0 for a call that reads no clock. */
};

/* Call it after a drain. */
struct pts_rank_glance pts_rank_reader_glance(struct pts_rank_reader *reader);
/* Gives "" for a site that is not known. */
void pts_rank_reader_call_name(const struct pts_rank_reader *reader, uint32_t site,
			       char name[PTS_CALL_NAME_SIZE]);

#endif
