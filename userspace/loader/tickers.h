/* The clock of each CPU that drives the sampling program, and how to slow them all. */
#ifndef PTS_LOADER_TICKERS_H
#define PTS_LOADER_TICKERS_H

#include "loader/protocol.h"

struct pts_tickers {
	int pace_fd;	    /* The map that holds struct pts_bpf_pace. */
	uint64_t period_ns; /* At the start. */
	uint64_t thinning;
	int *fds, count;
};

PTS_MUST_CHECK int pts_tickers_thin(struct pts_tickers *tickers, const struct pts_bpf_pace *pace,
				    struct pts_err *err);

#endif
