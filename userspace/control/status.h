/*
 * A node's status file: how its ranks stand now, and what they did in the last second.
 *
 * It is a head, then ranks, spots, objects, stalls and text, as they lie in memory. The agent
 * overwrites it in place, so a reader may get parts of two; the checksum tells. Bytes past its size
 * are stale.
 */
#ifndef PTS_CONTROL_STATUS_H
#define PTS_CONTROL_STATUS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "base/table.h"
#include "recording/records.h"
#include "recording/stall.h"

#define PTS_STATUS_MAGIC UINT64_C(0x3174617473737470) /* "ptsstat1": changes with the layout. */
#define PTS_STATUS_MAX_SIZE (8 << 20)
/* A trend is a mean that forgets, at a pace that makes it stand for this many seconds. */
#define PTS_STATUS_TREND_S 5

/* An offset in the text. 0 is "". */
typedef uint32_t pts_status_text;

/* Shares are parts of the main thread's wall time, rates are per second, and NAN is not known. */
enum pts_rank_figure {
	PTS_RANK_COMPUTE, /* This share and the next two add up to 1. */
	PTS_RANK_MPI,
	PTS_RANK_OFF_CPU,
	PTS_RANK_IN_KERNEL,	 /* A part of compute. */
	PTS_RANK_ASLEEP,	 /* A part of off the CPU. */
	PTS_RANK_DELAYED,	 /* Ready to run but without a CPU, in MPI or outside. */
	PTS_RANK_DELAYED_BY_JOB, /* A part of that. */
	PTS_RANK_CPUS,		 /* Kept busy by all its threads. */
	PTS_RANK_SAMPLES,
	PTS_RANK_CALLS,
	PTS_RANK_MESSAGES,
	PTS_RANK_MESSAGE_BYTES,
	PTS_RANK_SMALL_MESSAGES, /* To peers that got under 1 KiB on average. */
	PTS_RANK_FAULTS,
	PTS_RANK_DISK_BYTES,
	PTS_RANK_RESIDENT, /* In bytes. */
	PTS_RANK_GROWTH,   /* Of its highest resident size. */
	PTS_RANK_FIGURES
};

enum pts_node_figure {
	PTS_NODE_BUSY, /* The share of its CPUs. */
	PTS_NODE_LOAD, /* The kernel's mean over a minute. */
	PTS_NODE_MEMORY,
	PTS_NODE_MEMORY_TOTAL,
	PTS_NODE_SENT_BYTES,
	PTS_NODE_RECEIVED_BYTES,
	PTS_NODE_INFINIBAND_BYTES, /* A part of what was sent. */
	PTS_NODE_LINK_USE,	   /* The share of the fullest link's capacity. */
	PTS_NODE_RETRANSMITS,
	PTS_NODE_TIMEOUTS,
	PTS_NODE_RECOVERIES,
	PTS_NODE_INFINIBAND_LOSSES,
	PTS_NODE_MEMORY_STALL, /* This and the rest are in seconds a second. */
	PTS_NODE_IO_STALL,
	PTS_NODE_THROTTLED,
	PTS_NODE_FIGURES
};

enum pts_rank_state {
	PTS_STATE_COMPUTING,
	PTS_STATE_IN_MPI,
	PTS_STATE_OFF_CPU,
	PTS_STATE_PAUSED,
	PTS_STATE_FROZEN,
	PTS_STATE_ENDED,
	PTS_STATE_SILENT, /* The viewer's verdict on the node; no agent writes it. */
	PTS_RANK_STATES
};

struct pts_status_head {
	uint64_t magic;
	uint32_t size, checksum; /* Of the whole; CRC-32 of all that follows these. */
	int64_t sequence;	 /* Rises with each writing. */
	int64_t realtime;
	float job_s, interval_s;
	uint32_t cpus, counter_count;
	uint32_t rank_count, spot_count, object_count, text_size;
	uint64_t stalls_size;
	pts_status_text sampler, fullest_link, counters[PTS_MAX_COUNTERS];
	float last[PTS_NODE_FIGURES], trend[PTS_NODE_FIGURES];
};

/* A place in the code. object is 0 for code in no file. */
struct pts_status_place {
	uint64_t address;
	uint32_t object;
	pts_status_text call; /* The MPI function that is called there, if any. */
};

/* A rank, or on a node without any a process. */
struct pts_status_rank {
	uint64_t world;
	struct pts_status_place site; /* Of the MPI call that its main thread is in. */
	int32_t rank, world_size;     /* -1 and 0 until MPI_Init returns. */
	int32_t pid, peer;	      /* The peer of that call is negative if it has none. */
	uint32_t is_mpi, state;
	uint32_t call_is_timed; /* Else it has been in the call for at least call_s. */
	float call_s;
	float trend_s;	 /* What its trend stands for so far. */
	float sampled_s; /* What its spots stand for: more than the interval if samples are few. */
	uint32_t spot_count; /* Evenly chosen samples, which follow those of the rank before. */
	uint32_t scaled;     /* The counts that are estimates, as bits. */
	pts_status_text name, rival; /* The rival is the process that most kept it from a CPU. */
	float last[PTS_RANK_FIGURES], trend[PTS_RANK_FIGURES];
	float counts[PTS_MAX_COUNTERS]; /* Per second. */
};

struct pts_status_object {
	int64_t id, size, mtime_ns;
	pts_status_text path, build_id;
};

/* One that has been read and checked. free(status.head) releases it. */
struct pts_status {
	struct pts_status_head *head;
	const struct pts_status_rank *ranks;
	const struct pts_status_place *spots;
	const struct pts_status_object *objects;
	const char *stalls; /* See pts_status_next_stall(). */
	const char *text;
};

/* All zeros is an empty one. */
struct pts_status_draft {
	struct pts_status_head head; /* Writing sets its counts, size and checksum. */
	PTS_ARRAY(struct pts_status_rank) ranks;
	PTS_ARRAY(struct pts_status_place) spots;
	PTS_ARRAY(struct pts_status_object) objects;
	PTS_ARRAY(char) stalls, text;
	struct pts_table offsets; /* By text. */
};

/* Gives 0 without memory. */
pts_status_text pts_status_add_text(struct pts_status_draft *draft, const char *text);
/* For the rank that was added last. Without room, it is left out and counts as running. */
void pts_status_add_stall(struct pts_status_draft *draft, const struct pts_stall *stall);
/* Returns 0 or -errno. */
PTS_MUST_CHECK int pts_status_write(struct pts_status_draft *draft, int fd);
void pts_drop_status_draft(struct pts_status_draft *draft);

/*
 * Gives -ENODATA before the first writing, -EBADMSG if it is torn or damaged, -EPROTO if another
 * version wrote it, or -errno. A figure that it gives is NAN, or from 0 to 1e18.
 */
PTS_MUST_CHECK int pts_status_read(int control, const char *node, struct pts_status *out);

/* NULL gives the first, and follows the last. In place of a site, each has its rank's index. */
const struct pts_stall *pts_status_next_stall(const struct pts_status *status,
					      const struct pts_stall *stall);

static inline const char *pts_status_string(const struct pts_status *status, pts_status_text at)
{
	return at < status->head->text_size ? status->text + at : "";
}

#endif
