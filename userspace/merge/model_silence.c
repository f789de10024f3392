/*
 * Time off the CPU is logged when it ends. So where a live log stops, a thread that has left no
 * sample for a while is not computing, although no row says so yet.
 */
#include "base/clock.h"
#include "merge/model_parts.h"
#include "merge/visit.h"

static int64_t period_ns(const struct pts_rank *rank)
{
	return PTS_NS_PER_S / rank->node->rate_hz;
}

static int saw_running(struct pts_rank *rank, int64_t tid, int64_t time)
{
	/* It may have run on for a period without another sample. */
	int64_t until = pts_node_time(rank->node, time) + period_ns(rank);

	if (tid == rank->main_tid)
		rank->silent_ns = pts_clamp(rank->end_ns - until, 0, rank->silent_ns);
	return 0;
}

static int on_sample(void *rank, const void *data, struct pts_err *err)
{
	const struct pts_sample_row *row = data;

	(void)err;
	/* A thinned sample stands for more than a period. */
	return saw_running(
		rank, row->tid,
		pts_add(row->time, pts_max(pts_duration(row->weight_ns) - period_ns(rank), 0)));
}

static int on_off_cpu(void *rank, const void *data, struct pts_err *err)
{
	const struct pts_off_cpu_row *row = data;

	(void)err;
	return saw_running(rank, row->tid, row->time);
}

static int on_event(void *context, const void *data, struct pts_err *err)
{
	struct pts_rank *rank = context;
	const struct pts_event_row *row = data;

	(void)err;
	return saw_running(rank, rank->main_tid,
			   pts_add(row->time, pts_duration(row->duration_ns)));
}

int pts_rank_find_silence(struct pts_rank *rank, struct pts_err *err)
{
	const struct pts_node *node = rank->node;
	const int64_t *damage;

	/* After damage or a loss, a lack of samples says nothing. */
	if (!rank->is_mpi || rank->finalized || node->ended || !node->sampled ||
	    node->rate_hz <= 0 || node->lost_samples || pts_log_damage(node->log, &damage))
		return 0;
	uint32_t process = rank->processes.items[0];
	const struct pts_stream events = { PTS_KIND_EVENT, process, rank->main_tid };

	rank->silent_ns = rank->end_ns - rank->start_ns;

	int rc = pts_visit(node->log, events, on_event, rank, err);

	rc = rc
		     ?: pts_visit(node->log, pts_stream_of(PTS_KIND_SAMPLE, process), on_sample,
				  rank, err);
	return rc
		       ?: pts_visit(node->log, pts_stream_of(PTS_KIND_OFF_CPU, process), on_off_cpu,
				    rank, err);
}
