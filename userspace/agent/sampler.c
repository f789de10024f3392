#include "agent/sampler.h"

#include <sys/epoll.h>

/* The best comes first. */
static const struct pts_sampler_kind *const kinds[] = {
	[PTS_SAMPLER_EBPF] = &pts_ebpf_sampler,
	[PTS_SAMPLER_PERF] = &pts_perf_sampler,
	[PTS_SAMPLER_TIMER] = &pts_timer_sampler,
};

int pts_sampler_wake_on(const struct pts_sampler_context *context, int fd, struct pts_err *err)
{
	/* Edge-triggered: a ring is readable whenever it holds anything, which is nearly always. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	if (epoll_ctl(context->wake_epoll, EPOLL_CTL_ADD, fd, &event))
		return pts_fail(err, -errno, "cannot watch the sampler: %m");
	return 0;
}

static int open_tasks(const struct pts_sampler_context *context, struct pts_err *err)
{
	int rc = pts_task_events_open(context->tasks, err);

	PTS_EACH(ring, &context->tasks->rings.rings)
		rc = rc ?: pts_sampler_wake_on(context, ring->fd, err);
	return rc;
}

static int start_kind(enum pts_sampler_choice choice, const struct pts_sampler_context *context,
		      struct pts_sampler *out, struct pts_err *err)
{
	int rc = choice == PTS_SAMPLER_TIMER ? 0 : open_tasks(context, err);

	*out = (struct pts_sampler){ kinds[choice] };
	/* eBPF can do without: its loader may have privileges that we lack. */
	if (!rc || choice == PTS_SAMPLER_EBPF)
		rc = out->kind->start(context, &out->self, err);
	if (rc) {
		pts_sampler_stop(out);
		pts_task_events_release(context->tasks);
	}
	return rc;
}

int pts_sampler_start(enum pts_sampler_choice choice, const struct pts_sampler_context *context,
		      struct pts_sampler *out, struct pts_err *err)
{
	int rc = -EINVAL;

	if (choice >= PTS_COUNT(kinds))
		return pts_fail(err, rc, "unknown sampler; use one version of ptsample throughout");
	if (choice != PTS_SAMPLER_AUTO)
		return start_kind(choice, context, out, err);
	for (size_t next = PTS_SAMPLER_EBPF; rc && next < PTS_COUNT(kinds); next++)
		rc = start_kind(next, context, out, err);
	return rc;
}

void pts_sampler_stop(struct pts_sampler *sampler)
{
	if (sampler->self)
		sampler->kind->stop(sampler->self);
	*sampler = (struct pts_sampler){ 0 };
}
