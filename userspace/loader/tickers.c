#include "loader/tickers.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

static int command_all(const struct pts_tickers *tickers, unsigned long command, uint64_t *argument)
{
	int rc = 0;

	for (int i = 0; !rc && i < tickers->count; i++)
		rc = ioctl(tickers->fds[i], command, argument);
	return rc;
}

static int tell_programs(const struct pts_tickers *tickers)
{
	const struct pts_bpf_pace pace = { tickers->thinning, tickers->period_ns,
					   tickers->restarts };

	return bpf_map_update_elem(tickers->pace_fd, &(uint32_t){ 0 }, &pace, BPF_ANY);
}

/* Each clock starts its period afresh, so no tick comes before the programs know of it. */
static int set_pace(struct pts_tickers *tickers, struct pts_tickers wanted, struct pts_err *err)
{
	uint64_t period_ns = wanted.period_ns * wanted.thinning;

	if (command_all(tickers, PERF_EVENT_IOC_PERIOD, &period_ns) || tell_programs(&wanted))
		return pts_fail(err, -errno, "cannot change the sampling rate: %m");
	*tickers = wanted;
	return 0;
}

int pts_tickers_thin(struct pts_tickers *tickers, const struct pts_bpf_pace *pace,
		     struct pts_err *err)
{
	struct pts_tickers wanted = *tickers;

	if (pace->thinning <= tickers->thinning || pace->thinning > PTS_MAX_THINNING)
		return pts_fail(err, -EINVAL, "the thinning can only grow, up to %d",
				PTS_MAX_THINNING);
	wanted.thinning = pace->thinning;
	return set_pace(tickers, wanted, err);
}

int pts_tickers_set_period(struct pts_tickers *tickers, uint64_t period_ns, struct pts_err *err)
{
	struct pts_tickers wanted = *tickers;

	wanted.period_ns = period_ns;
	return set_pace(tickers, wanted, err);
}

int pts_tickers_pause(struct pts_tickers *tickers, bool is_paused, struct pts_err *err)
{
	tickers->restarts += !is_paused;
	if (tell_programs(tickers) ||
	    command_all(tickers, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, NULL))
		return pts_fail(err, -errno, "cannot stop or start the sampling clocks: %m");
	return 0;
}
