#include "loader/tickers.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

/* The caller's quota was taken for the first rate, so a request can only lower it. */
int pts_tickers_thin(struct pts_tickers *tickers, const struct pts_bpf_pace *pace,
		     struct pts_err *err)
{
	if (pace->thinning <= tickers->thinning || pace->thinning > PTS_MAX_THINNING)
		return pts_fail(err, -EINVAL, "the thinning can only grow, up to %d",
				PTS_MAX_THINNING);
	uint64_t period_ns = tickers->period_ns * pace->thinning;
	int rc = 0;

	/* Each clock starts its period afresh, so no tick comes before the programs know of it. */
	for (int i = 0; !rc && i < tickers->count; i++)
		rc = ioctl(tickers->fds[i], PERF_EVENT_IOC_PERIOD, &period_ns);
	if (rc || bpf_map_update_elem(tickers->pace_fd, &(uint32_t){ 0 }, pace, BPF_ANY))
		return pts_fail(err, -errno, "cannot lower the sampling rate: %m");
	tickers->thinning = pace->thinning;
	return 0;
}
