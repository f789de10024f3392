/* A rank's totals of what eBPF saw. */
#include "merge/reduce_kernel.h"
#include "merge/frozen.h"

struct losses {
	const struct pts_rank_totals *totals;
	int64_t retransmits, stalled_ns;
};

int pts_visit_rank_without(const struct pts_rank *rank, enum pts_kind kind, uint64_t unwanted,
			   pts_visitor *visitor, void *context, struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(process, &rank->processes)
		rc = rc
			     ?: pts_visit_without(rank->node->log, pts_stream_of(kind, *process),
						  unwanted, visitor, context, err);
	return rc;
}

int64_t pts_thread_time_add(struct pts_thread_time *sum, const struct pts_rank_totals *totals,
			    int64_t tid, int64_t time, int64_t duration_ns)
{
	const struct pts_rank *rank = totals->rank;
	const struct pts_listed_thread *thread = pts_table_find(&rank->threads, &tid, sizeof(tid));
	int64_t ns = pts_totals_overlap(totals, pts_node_span_until(rank->node, time, duration_ns));

	pts_accumulate(&sum->all_ns, ns);
	if (rank->is_mpi ? tid == rank->main_tid : thread && thread->first)
		pts_accumulate(&sum->main_ns, ns);
	return ns;
}

int64_t pts_part_in_window(const struct pts_reduction *reduction, const struct pts_node *node,
			   const struct pts_mask *mask, int64_t time, int64_t duration_ns,
			   int64_t amount)
{
	struct pts_span span = pts_node_span_until(node, time, duration_ns);

	return llround((double)pts_clamp(amount, 0, PTS_TIME_LIMIT) *
		       pts_mask_share(mask, span, reduction->window));
}

/* The agent has taken a pause's part out of the counts already. */
static double share_of_usage(const struct pts_rank_totals *totals, const struct pts_usage_row *row)
{
	const struct pts_rank *rank = totals->rank;
	const struct pts_span span = pts_node_span_until(rank->node, row->time, row->duration_ns);
	const double recorded = pts_mask_share(rank->recorded, span, PTS_ALL_TIME);

	return recorded > 0 ? pts_mask_share(rank->mask, span, totals->reduction->window) / recorded
			    : 0;
}

static int add_usage(void *context, const void *data, struct pts_err *err)
{
	struct pts_kernel_totals *totals = context;
	const struct pts_usage_row *row = data;
	const double share = share_of_usage(totals->rank, row);

	(void)err;
#define ADD(count)                                                                                 \
	pts_accumulate(&totals->usage.count, llround((double)pts_duration(row->count) * share))
	ADD(minor_faults);
	ADD(major_faults);
	ADD(read_bytes);
	ADD(written_bytes);
	ADD(preemptions);
	ADD(sleeps);
	ADD(migrations);
	ADD(sent_bytes);
	ADD(received_bytes);
	ADD(sent_packets);
	ADD(received_packets);
#undef ADD
	totals->usage.lacks |= row->lacks;
	return 0;
}

static int add_retransmits(void *context, const void *data, struct pts_err *err)
{
	struct losses *losses = context;
	const struct pts_tally_row *row = data;
	const struct pts_reduction *reduction = losses->totals->reduction;
	const struct pts_rank *rank = losses->totals->rank;

	(void)err;
	if (pts_frozen_covers(rank->node, row->time, row->duration_ns))
		return 0;
	pts_accumulate(&losses->retransmits,
		       pts_part_in_window(reduction, rank->node, rank->mask, row->time,
					  row->duration_ns, row->count));
	pts_accumulate(&losses->stalled_ns,
		       pts_part_in_window(reduction, rank->node, rank->mask, row->time,
					  row->duration_ns, row->sum_ns));
	return 0;
}

static void write_totals(const struct pts_kernel_totals *totals, const struct losses *losses)
{
	const struct pts_usage_row *usage = &totals->usage;
	const int64_t disk = PTS_LACKS_COUNTS | PTS_LACKS_DISK_BYTES;
	const int64_t sockets = PTS_LACKS_COUNTS | PTS_LACKS_SOCKETS;
	const int64_t retransmits = PTS_LACKS_SOCKETS | PTS_LACKS_RETRANSMITS;
	const int64_t reasons = PTS_LACKS_WAITS | PTS_LACKS_KERNEL_STACKS;

#define COUNT(needs, value) pts_db_if(!(usage->lacks & (needs)), pts_db_int(value))
#define TIME(needs, ns) pts_db_if(!(usage->lacks & (needs)), pts_db_seconds(ns))
	PTS_DB_RUN(
		&totals->rank->reduction->db,
		"INSERT INTO rank_kernel VALUES "
		"(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		pts_db_int(totals->rank->rank->rank), TIME(PTS_LACKS_WAITS, totals->preempted_ns),
		TIME(PTS_LACKS_WAITS | PTS_LACKS_WAKEUPS, totals->wakeup_delay_ns),
		COUNT(PTS_LACKS_COUNTS, usage->preemptions), COUNT(PTS_LACKS_COUNTS, usage->sleeps),
		COUNT(PTS_LACKS_COUNTS, usage->migrations),
		COUNT(PTS_LACKS_COUNTS, usage->minor_faults),
		COUNT(PTS_LACKS_COUNTS, usage->major_faults), TIME(reasons, totals->fault_ns),
		TIME(reasons, totals->reclaim_ns), TIME(reasons, totals->swap_ns),
		COUNT(disk, usage->read_bytes), COUNT(disk, usage->written_bytes),
		TIME(PTS_LACKS_WAITS, totals->disk_ns), COUNT(sockets, usage->sent_bytes),
		COUNT(sockets, usage->received_bytes), COUNT(sockets, usage->sent_packets),
		COUNT(sockets, usage->received_packets), COUNT(retransmits, losses->retransmits),
		TIME(retransmits, losses->stalled_ns));
#undef COUNT
#undef TIME
}

static bool was_observed(const struct pts_rank *rank)
{
	const struct pts_stream *streams;

	PTS_EACH(process, &rank->processes)
		if (pts_log_streams_of(rank->node->log, PTS_KIND_USAGE, *process, &streams))
			return true;
	return false;
}

int pts_reduce_kernel(struct pts_rank_totals *totals, struct pts_err *err)
{
	struct pts_kernel_totals kernel = { totals };
	struct losses losses = { totals };

	if (!was_observed(totals->rank))
		return pts_reduce_sampled_faults(&kernel, err);
	int rc = pts_visit_rank(totals->rank, PTS_KIND_USAGE, add_usage, &kernel, err);

	rc = rc ?: pts_visit_rank(totals->rank, PTS_KIND_TALLY, add_retransmits, &losses, err);
	rc = rc ?: pts_reduce_delays(&kernel, err);
	rc = rc ?: pts_reduce_charges(&kernel, err);
	if (!rc)
		write_totals(&kernel, &losses);
	return rc;
}
