/* What the agent may ask of the loader, over the socket that is the loader's stdin. */
#ifndef PTS_LOADER_PROTOCOL_H
#define PTS_LOADER_PROTOCOL_H

#include <stdint.h>

#include "base/error.h"
#include "bpf/records.h"

#define PTS_LOADER_FILE "ptsample-loader"
#define PTS_MAX_RATE_HZ 10000
#define PTS_MAX_THINNING 65536

enum pts_loader_verb {
	PTS_LOADER_START,  /* First, and once. The reply carries the ring buffer's descriptor. */
	PTS_LOADER_FOLLOW, /* Carries a pidfd: sample this process, and all that it starts. */
	PTS_LOADER_WANT,   /* Copy these pages of a thread's stack too. */
	PTS_LOADER_COUNT_LOSSES,
	PTS_LOADER_THIN, /* Sample more seldom. The rate can never be raised again. */
};

struct pts_loader_request {
	uint32_t verb;
	union {
		struct {
			uint32_t rate_hz, site_mask, timed_mask;
		} start;
		struct pts_bpf_process follow;
		struct pts_bpf_pace pace;
		struct {
			uint32_t tid;
			struct pts_bpf_wanted wanted;
		} want;
	};
};

struct pts_loader_reply {
	int32_t status;		      /* 0 or -errno. */
	struct pts_bpf_losses losses; /* Since the start. */
	struct pts_err err;
	uint32_t gaps; /* Of enum pts_bpf_gap. */
};

#endif
