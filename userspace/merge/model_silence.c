/*
 * Time off the CPU is logged when it ends. So where a live log stops, a thread that has left no
 * sample for a while is not computing, although no row says so yet.
 */
#include "base/clock.h"
#include "merge/model_parts.h"

#define FIRST_TAIL_CHUNKS 2
#define TAIL_GROWTH 8

/* Whether the row is the main thread's; if so, *time is until when that is known to have run. */
typedef bool sighting(const struct pts_rank *rank, const void *row, int64_t *time);

static int64_t period_ns(const struct pts_rank *rank)
{
	return PTS_NS_PER_S / rank->node->last_rate_hz;
}

static bool in_sample(const struct pts_rank *rank, const void *data, int64_t *time)
{
	const struct pts_sample_row *row = data;

	/* A thinned sample stands for more than a period. */
	*time = pts_add(row->time, pts_max(pts_duration(row->weight_ns) - period_ns(rank), 0));
	return row->tid == rank->main_tid;
}

static bool in_off_cpu(const struct pts_rank *rank, const void *data, int64_t *time)
{
	const struct pts_off_cpu_row *row = data;

	*time = row->time;
	return row->tid == rank->main_tid;
}

static bool in_event(const struct pts_rank *rank, const void *data, int64_t *time)
{
	const struct pts_event_row *row = data;

	(void)rank;
	*time = pts_add(row->time, pts_duration(row->duration_ns));
	return true;
}

static void saw_running(struct pts_rank *rank, int64_t time)
{
	/* It may have run on for a period without another sample. */
	int64_t until = pts_node_time(rank->node, time) + period_ns(rank);

	rank->silent_ns = pts_clamp(rank->end_ns - until, 0, rank->silent_ns);
}

/* A thread's rows are in order, so the search goes back only until it meets one. */
static int search_tail(struct pts_rank *rank, struct pts_stream stream, sighting *sees,
		       struct pts_err *err)
{
	bool is_whole = false, is_seen = false;
	int rc = 0;

	for (size_t chunks = FIRST_TAIL_CHUNKS; !rc && !is_whole && !is_seen;
	     chunks *= TAIL_GROWTH) {
		PTS_AUTO(cursor)
		struct pts_cursor *cursor =
			pts_cursor_open_tail(rank->node->log, stream, chunks, &is_whole);
		int64_t time;

		if (!cursor)
			return pts_fail_memory(err);
		for (const void *row; (row = pts_cursor_next(cursor));)
			if (sees(rank, row, &time)) {
				saw_running(rank, time);
				is_seen = true;
			}
		rc = pts_cursor_status(cursor, err);
	}
	return rc;
}

int pts_rank_find_silence(struct pts_rank *rank, struct pts_err *err)
{
	const struct pts_node *node = rank->node;
	const int64_t *damage;

	/* After damage or a loss, a lack of samples says nothing. */
	if (!rank->is_mpi || rank->finalized || node->ended || !node->sampled ||
	    node->last_rate_hz <= 0 || node->lost_samples || pts_log_damage(node->log, &damage))
		return 0;
	uint32_t process = rank->processes.items[0];
	const struct pts_stream events = { PTS_KIND_EVENT, process, rank->main_tid };

	rank->silent_ns = rank->end_ns - rank->start_ns;

	int rc = search_tail(rank, events, in_event, err);

	rc = rc ?: search_tail(rank, pts_stream_of(PTS_KIND_SAMPLE, process), in_sample, err);
	return rc ?: search_tail(rank, pts_stream_of(PTS_KIND_OFF_CPU, process), in_off_cpu, err);
}
