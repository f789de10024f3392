/* What the files of the rank reader share. All that they take from the rank is copied, then
 * checked. */
#ifndef PTS_AGENT_RANK_READER_STATE_H
#define PTS_AGENT_RANK_READER_STATE_H

#include "agent/rank_reader.h"
#include "base/array.h"
#include "base/table.h"
#include "mpi-shim/shared.h"
#include "recording/stall.h"

struct pts_rank_counter {
	const struct pts_shared_counter *shared;
	uint32_t site;
	struct pts_shared_totals logged;
};

struct pts_rank_pairs {
	const struct pts_shared_pairs *shared;
	uint32_t first_peer;
	struct pts_shared_pair logged[PTS_PEERS_PER_BLOCK];
	struct {
		uint32_t messages, kib;
	} glanced[PTS_PEERS_PER_BLOCK];
};

struct pts_rank_ring {
	struct pts_shared_thread *shared;
	uint64_t capacity, tail, lost;
	uint64_t last_start; /* Of the last call logged. */
	uint32_t own_tid;
	struct pts_stream stream; /* For that thread. Putting it together for each row stalls. */
};

/* See rank_stall.h. */
struct pts_rank_watch {
	struct pts_stall *stall;
	const struct pts_shared_thread *waiter;
	uint64_t calls;
	uint32_t kind;
	int64_t looked_at;	 /* 0 if the node was frozen then. */
	int64_t facts_logged_at; /* 0 unless the log has those of this stall. */
	unsigned stalls_logged;
	bool is_described, is_open_in_log;
};

struct pts_rank_reader {
	struct pts_rank_context context;
	struct pts_shared_header *header;
	size_t size, scanned;
	uint64_t present;	    /* No stamp that has been read can be later. */
	struct pts_stretch stretch; /* Of the last stamp that was looked up. */
	bool initialized, finalizing, told_exhausted, told_damaged;
	int32_t world_rank, world_size;
	PTS_ARRAY(uint64_t) site_pcs;			 /* By id less 1. */
	PTS_ARRAY(const struct pts_shared_site *) sites; /* Likewise. */
	struct pts_rank_watch watch;
	struct pts_table site_by_pc;
	PTS_ARRAY(struct pts_rank_counter) counters;
	PTS_ARRAY(struct pts_rank_pairs) pairs;
	PTS_ARRAY(struct pts_rank_ring) rings;
	uint64_t window, orders; /* The rank is shown their sum. */
	bool drops_counts;
	struct {
		struct pts_shared_switches *shared; /* NULL until MPI_Pcontrol has switched. */
		uint64_t tail, taken, allowance;
		int64_t drained_at;
		bool told_unlisted;
	} switches;
};

/* Takes in the blocks that are new, and logs their sites. Items of the arrays may move. */
void pts_rank_reader_scan(struct pts_rank_reader *reader);
/* For a stamp outside reader->stretch. One that lies in the future counts as the present. */
int64_t pts_rank_reader_look_up_time(struct pts_rank_reader *reader, uint64_t stamp);

static inline int64_t pts_rank_reader_time(struct pts_rank_reader *reader, uint64_t stamp)
{
	if (PTS_LIKELY(pts_stretch_has(&reader->stretch, stamp)))
		return pts_stretch_to_ns(&reader->stretch, stamp);
	return pts_rank_reader_look_up_time(reader, stamp);
}

void pts_rank_reader_log(struct pts_rank_reader *reader, enum pts_kind kind, const void *row);
void pts_rank_reader_note_once(struct pts_rank_reader *reader, bool *told, const char *text);
/* For a rank that has them. */
void pts_rank_reader_drain_switches(struct pts_rank_reader *reader);
/* Notes, once, that the memory holds what the shim never writes. */
void pts_rank_reader_damaged(struct pts_rank_reader *reader);
/* Returns the number of events newly lost. */
int64_t pts_rank_reader_drain_ring(struct pts_rank_reader *reader, size_t index);
/* Replaces the facts of *stall, which may move. waiter is the thread that is in a call, or NULL. */
void pts_rank_reader_add_facts(const struct pts_rank_reader *reader,
			       const struct pts_shared_thread *waiter, struct pts_stall **stall);

#endif
