/* Turns what the shim leaves in a rank's shared memory into rows of the node log. */
#ifndef PTS_AGENT_RANK_READER_H
#define PTS_AGENT_RANK_READER_H

#include <stdbool.h>

#include "agent/call_history.h"
#include "agent/pauses.h"
#include "agent/timebase.h"
#include "recording/writer.h"

struct pts_rank_reader;

/* All of it outlives the reader. */
struct pts_rank_context {
	struct pts_writer *writer;
	uint32_t process;
	struct pts_timebase *timebase;
	/* Gives the log's object and address for a code address of the rank at a time. */
	void (*locate)(void *owner, uint64_t pc, int64_t time, int64_t *object, int64_t *address);
	/* Gives the log's id for a thread, from the id that it has in its own PID namespace. */
	uint32_t (*translate_tid)(void *owner, uint32_t own_tid);
	void *owner;
	struct pts_call_history *calls; /* If not NULL, each drain adds to it. */
	struct pts_pauses *pauses;	/* The same, for those of MPI_Pcontrol. */
};

/* Does not take memory_fd. The rank can scribble on the memory, so nothing in it is trusted. */
PTS_MUST_CHECK int pts_rank_reader_open(int memory_fd, const struct pts_rank_context *context,
					struct pts_rank_reader **out, struct pts_err *err);
void pts_rank_reader_free(struct pts_rank_reader *reader); /* Accepts NULL. */

/* Logs new phases, sites, communicators and events. Returns the number of events newly lost. */
int64_t pts_rank_reader_drain(struct pts_rank_reader *reader);
/* Logs the increase of counts, sizes and pairs. Call it after a drain. */
void pts_rank_reader_count(struct pts_rank_reader *reader, int64_t now);
/* Logs the calls that a living rank is in. Call it after a drain. */
void pts_rank_reader_open_calls(struct pts_rank_reader *reader, int64_t now);
/* After the last drain and count of a process that has ended: logs the calls that it was in. */
void pts_rank_reader_finish(struct pts_rank_reader *reader, int64_t end);

/* Its MPI_COMM_WORLD's size and its rank there, as of the last drain. 0 and -1 until it has one. */
int pts_rank_reader_world_size(const struct pts_rank_reader *reader);
int pts_rank_reader_world_rank(const struct pts_rank_reader *reader);

/* All of it since the start of the process. */
struct pts_rank_usage {
	int64_t events;	     /* Written, as of the last drain; they count against the allowance. */
	int64_t cost_ns;     /* Of the shim: all calls, traced or not, and waits on a full ring. */
	int64_t stalled_ns;  /* The waits alone. */
	double event_ns;     /* What the shim spends on one more event; 0 until MPI_Init returns. */
	int64_t ring_events; /* What the longest ring holds between two drains. */
};

/* Call it after a drain. */
struct pts_rank_usage pts_rank_reader_usage(const struct pts_rank_reader *reader);
/*
 * For --trace auto: the rank may write allowance events in all, beyond the welcome's. If it has
 * run out, it starts again only when window differs from the one that it ran out in.
 */
void pts_rank_reader_grant(struct pts_rank_reader *reader, uint64_t allowance, uint64_t window);

/* The rank's threads heed these from their next call. mode is an enum pts_trace_mode. */
void pts_rank_reader_order_trace(struct pts_rank_reader *reader, uint32_t mode);
void pts_rank_reader_order_pause(struct pts_rank_reader *reader, bool is_paused);
/* Cuts the counts at this instant: those of a pause are never logged. Call it after a drain. */
void pts_rank_reader_cut_counts(struct pts_rank_reader *reader, bool is_paused, int64_t now);
/* For a rank that joins during a pause: its counts so far are part of it. */
void pts_rank_reader_drop_counts(struct pts_rank_reader *reader);
/* How many switches of MPI_Pcontrol the log may have in all, beyond PTS_FIRST_SWITCHES. */
void pts_rank_reader_allow_switches(struct pts_rank_reader *reader, uint64_t allowance);
/* Where the rank counts those switches, in its own memory. */
uint64_t pts_rank_reader_switches_address(const struct pts_rank_reader *reader);

/* A site's return address less 1, even if the site is newer than the last drain; 0 if unknown. */
uint64_t pts_rank_reader_site_pc(struct pts_rank_reader *reader, uint32_t site);
/* The inverse, among the sites drained so far; 0 if none is there. */
uint32_t pts_rank_reader_site_at(const struct pts_rank_reader *reader, uint64_t pc);

#endif
