/* The clock of each CPU that drives the sampling program, and how to change their pace. */
#ifndef PTS_LOADER_TICKERS_H
#define PTS_LOADER_TICKERS_H

#include <stdbool.h>

#include "loader/protocol.h"

struct pts_tickers {
	int pace_fd;	    /* The map that holds struct pts_bpf_pace. */
	uint64_t period_ns; /* Before thinning. */
	uint64_t thinning;
	int *fds, count;
	uint64_t restarts;
};

PTS_MUST_CHECK int pts_tickers_thin(struct pts_tickers *tickers, const struct pts_bpf_pace *pace,
				    struct pts_err *err);
/* The caller must hold the allowance for it. */
PTS_MUST_CHECK int pts_tickers_set_period(struct pts_tickers *tickers, uint64_t period_ns,
					  struct pts_err *err);
PTS_MUST_CHECK int pts_tickers_pause(struct pts_tickers *tickers, bool is_paused,
				     struct pts_err *err);

#endif
