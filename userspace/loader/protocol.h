/* What the agent may ask of the loader, over the socket that is the loader's stdin. */
#ifndef PTS_LOADER_PROTOCOL_H
#define PTS_LOADER_PROTOCOL_H

#include <stdint.h>

#include "base/error.h"
#include "bpf/observations.h"

#define PTS_LOADER_FILE "ptsample-loader"
#define PTS_MAX_RATE_HZ 10000
#define PTS_MAX_THINNING 65536
#define PTS_TALLIES_PER_REPLY 64
#define PTS_DROP_REASON_SIZE 40

enum pts_loader_verb {
	PTS_LOADER_START,  /* First, and once. The reply carries the ring buffer's descriptor. */
	PTS_LOADER_FOLLOW, /* Carries a pidfd: sample this process, and all that it starts. */
	PTS_LOADER_WANT,   /* Copy these pages of a thread's stack too. */
	PTS_LOADER_COUNT_LOSSES,
	PTS_LOADER_THIN,	 /* Sample more seldom. The thinning can never be undone. */
	PTS_LOADER_TAKE_TALLIES, /* Repeat it, without is_first, while the reply has more. */
	PTS_LOADER_TAKE_CENSUS,
	PTS_LOADER_COUNT,	 /* Carries a perf event of a thread: read it at each sample. */
	PTS_LOADER_STOP_COUNT,	 /* Lets go of all events in the slot. */
	PTS_LOADER_GROW_RING,	 /* The reply carries the new one's descriptor. */
	PTS_LOADER_SET_RATE,	 /* Up or down, within the user's allowance. */
	PTS_LOADER_PAUSE,	 /* Stops the clocks, or starts them again. */
	PTS_LOADER_SERVE_PROBES, /* In place of a start; see probe_protocol.h. */
};

/* The agent chooses a slot for each counted thread. */
struct pts_loader_count {
	uint32_t tid, slot;
	uint32_t event; /* Its place in struct pts_bpf_counts. */
};

struct pts_loader_request {
	uint32_t verb;
	union {
		struct {
			uint32_t rate_hz, site_mask, timed_mask, counters, budget_ppm,
				counters_switch_ns;
		} start;
		struct pts_bpf_process follow;
		struct pts_bpf_pace pace;
		struct {
			uint32_t tid;
			struct pts_bpf_wanted wanted;
		} want;
		struct pts_loader_count count;
		uint32_t is_first; /* Of the requests for one batch of tallies. */
		uint32_t ring_size;
		uint32_t rate_hz;
		uint32_t is_paused;
	};
};

struct pts_loader_tally {
	struct pts_bpf_tally_key key;
	struct pts_bpf_tally sum;
	char drop_reason[PTS_DROP_REASON_SIZE]; /* May be empty. */
};

struct pts_loader_tallies {
	uint32_t count;
	uint32_t more;
	struct pts_loader_tally items[PTS_TALLIES_PER_REPLY];
};

struct pts_loader_reply {
	int32_t status;		      /* 0 or -errno. */
	struct pts_bpf_losses losses; /* Since the start. */
	struct pts_err err;
	uint32_t gaps; /* Of enum pts_bpf_gap. */
	uint32_t largest_ring;
	struct pts_loader_tallies tallies;
};

#endif
