/* The built-in BPF programs, loaded and attached. They stop when this process ends. */
#ifndef PTS_LOADER_PROGRAMS_H
#define PTS_LOADER_PROGRAMS_H

#include <stddef.h>

#include "loader/counts.h"
#include "loader/ring.h"
#include "loader/tallies.h"
#include "loader/tickers.h"

struct pts_programs {
	struct pts_loader_ring ring;
	int processes_fd, threads_fd, wanted_fd, losses_fd, census_fd;
	struct pts_tickers tickers;
	size_t thread_size;
	uint32_t gaps; /* Of enum pts_bpf_gap. */
	struct pts_tallies tallies;
	struct pts_counts counts;
};

PTS_MUST_CHECK int pts_programs_start(const struct pts_loader_request *request,
				      struct pts_programs *out, struct pts_err *err);
PTS_MUST_CHECK int pts_programs_follow(const struct pts_programs *programs, int pidfd,
				       const struct pts_bpf_process *process, struct pts_err *err);
PTS_MUST_CHECK int pts_programs_want(const struct pts_programs *programs, uint32_t tid,
				     const struct pts_bpf_wanted *wanted, struct pts_err *err);
PTS_MUST_CHECK int pts_programs_count_losses(const struct pts_programs *programs,
					     struct pts_bpf_losses *out, struct pts_err *err);
/* Has every thread of the job report its counters now. */
PTS_MUST_CHECK int pts_programs_take_census(const struct pts_programs *programs,
					    struct pts_err *err);

PTS_MUST_CHECK int pts_programs_set_rate(struct pts_programs *programs, uint32_t rate_hz,
					 struct pts_err *err);

#endif
