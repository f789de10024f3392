/* Where a rank's time went: its samples, its time off the CPU and the durations of its calls. */
#include "merge/coverage.h"
#include "merge/events.h"
#include "merge/frozen.h"
#include "merge/node_tables.h"
#include "merge/reduce.h"
#include "merge/visit.h"

#define LOW_SITES 1024
#define MAX_UNFOLDED_SAMPLES 65536
#define FIELD(name) PTS_FIELD(struct pts_event_row, name)
#define MESSAGE_FIELDS (FIELD(comm) | FIELD(peer) | FIELD(tag) | FIELD(bytes_in) | FIELD(request))

struct event_scan {
	struct pts_rank_totals *totals;
	struct pts_thread_totals *thread;
	bool is_main;
	struct pts_site_totals *low_sites[LOW_SITES]; /* By id, to spare hashing. */
	struct pts_coverage coverage;
};

static bool starts_or_ends_mpi(const struct pts_site *site)
{
	return site &&
	       (!strcmp(site->function, "MPI_Init") || !strcmp(site->function, "MPI_Init_thread") ||
		!strcmp(site->function, "MPI_Finalize"));
}

/* The log rounds the times of events, so MPI_Init and MPI_Finalize can seem to reach into the span.
 */
static bool borders_the_span(const struct pts_rank *rank, int64_t site, struct pts_span call)
{
	return (call.from < rank->start_ns || call.to > rank->end_ns) &&
	       starts_or_ends_mpi(pts_rank_site(rank, site));
}

/* A log that is live or cut short has some rows from after its last flush, where figures stop. */
static struct pts_span covered(const struct pts_rank_totals *totals)
{
	const struct pts_node *node = totals->rank->node;
	struct pts_span span = totals->reduction->window;

	if (!node->ended)
		span.to = pts_clamp(node->last_ns, span.from, span.to);
	return span;
}

static int64_t covered_ns(const struct pts_rank_totals *totals, struct pts_span span)
{
	return pts_mask_overlap(totals->rank->mask, span, covered(totals));
}

static int charge_site(struct pts_rank_totals *totals, int64_t id, int64_t ns, struct pts_err *err)
{
	struct pts_site_totals *site = pts_totals_site(totals, id);

	if (!site)
		return pts_fail_memory(err);
	pts_accumulate(&site->time_ns, ns);
	return 0;
}

static bool is_in_an_event(const struct pts_rank_totals *totals, int64_t tid, int64_t ns,
			   bool timed)
{
	const struct pts_thread_totals *thread =
		pts_table_find(&totals->threads, &tid, sizeof(tid));

	return pts_is_in_an_event(totals->rank->node, ns, timed,
				  thread ? thread->last_return_ns : INT64_MIN);
}

static int profile_sample(struct pts_rank_totals *totals, const struct pts_sample_row *row,
			  bool gives_mpi_time, struct pts_err *err)
{
	const struct pts_sample_key key = { row->stack, row->site, row->kernel_stack };
	struct pts_sample_totals *alike =
		pts_table_obtain(&totals->samples, &key, sizeof(key), sizeof(*alike), NULL);
	struct pts_thread_totals *thread = pts_totals_thread(totals, row->tid);

	if (!alike || !thread)
		return pts_fail_memory(err);
	alike->samples++;
	thread->samples++;
	pts_accumulate(&alike->weight_ns, row->weight_ns);
	pts_accumulate(&thread->cpu_ns, row->weight_ns);
	if (!row->site)
		pts_accumulate(&thread->cpu_outside_mpi_ns, row->weight_ns);
	if (gives_mpi_time)
		pts_accumulate(&thread->mpi_ns, row->weight_ns);
	if (pts_table_count(&totals->samples) == MAX_UNFOLDED_SAMPLES)
		return pts_profiles_fold(totals, err);
	return 0;
}

static int on_sample(void *context, const void *data, struct pts_err *err)
{
	struct pts_rank_totals *totals = context;
	const struct pts_sample_row *row = data;
	int64_t ns = pts_sample_time(totals->rank->node, row->time);
	bool gives_mpi_time = row->site && !is_in_an_event(totals, row->tid, ns, row->timed);
	int rc = 0;

	if (!pts_span_has(covered(totals), ns) || !pts_mask_has(totals->rank->node->mask, ns))
		return 0;
	/* A CPU's time is divided for the node's mask, and must not seem to be another job's. */
	if (!pts_mask_has(totals->rank->mask, ns))
		return pts_totals_add_cpu(totals, row, err);
	if (pts_span_has(totals->span, ns))
		rc = profile_sample(totals, row, gives_mpi_time, err);
	else if (!starts_or_ends_mpi(pts_rank_site(totals->rank, row->site)))
		pts_accumulate(&totals->outside_ns, row->weight_ns);
	if (!rc && gives_mpi_time)
		rc = charge_site(totals, row->site, row->weight_ns, err);
	return rc ?: pts_totals_add_cpu(totals, row, err);
}

static int on_off_cpu(void *context, const void *data, struct pts_err *err)
{
	struct pts_rank_totals *totals = context;
	const struct pts_off_cpu_row *row = data;
	const struct pts_span off =
		pts_node_span_until(totals->rank->node, row->time, row->duration_ns);

	if (row->site && is_in_an_event(totals, row->tid, off.from, row->timed))
		return 0;
	struct pts_thread_totals *thread = pts_totals_thread(totals, row->tid);

	if (!thread)
		return pts_fail_memory(err);
	pts_accumulate(row->site ? &thread->mpi_ns : &thread->off_cpu_ns,
		       pts_totals_overlap(totals, off));
	if (!row->site)
		return 0;
	return charge_site(totals, row->site, covered_ns(totals, off), err);
}

/* NULL without memory. */
static struct pts_site_totals *site_of(struct event_scan *scan, int64_t id)
{
	if (id < 0 || id >= LOW_SITES)
		return pts_totals_site(scan->totals, id);
	if (!scan->low_sites[id])
		scan->low_sites[id] = pts_totals_site(scan->totals, id);
	return scan->low_sites[id];
}

static int on_event(void *context, const void *data, struct pts_err *err)
{
	struct event_scan *scan = context;
	struct pts_rank_totals *totals = scan->totals;
	const struct pts_event_row *row = data;

	if (row->flags & PTS_EVENT_SAME_CALL || pts_event_is_note(row))
		return 0;
	if (scan->is_main)
		pts_windows_add(&totals->windows, totals->rank, row, totals->span);
	if (row->op == PTS_OP_GAP) {
		scan->thread->has_untimed_calls = true;
		return 0;
	}
	struct pts_site_totals *site = site_of(scan, row->site);

	if (!site)
		return pts_fail_memory(err);
	if (row->flags & PTS_EVENT_UNFINISHED && scan->is_main && !totals->last_call) {
		const struct pts_site *known = pts_rank_site(totals->rank, row->site);

		totals->last_call = known ? known->function : NULL;
	}
	if (row->op == PTS_OP_POLLS) {
		site->has_untimed_calls = scan->thread->has_untimed_calls = true;
		return 0;
	}
	int64_t start = pts_node_time(totals->rank->node, row->time);
	const struct pts_span call = { start, pts_node_end_time(totals->rank->node, row->time,
								row->duration_ns) };

	site->has_events |= call.to > call.from; /* A poll that succeeds has no duration. */
	scan->thread->last_return_ns = pts_max(scan->thread->last_return_ns, call.to);
	pts_accumulate(&site->time_ns, covered_ns(totals, call));
	if (!borders_the_span(totals->rank, row->site, call))
		pts_coverage_add(
			&scan->coverage,
			pts_mask_squeeze(totals->rank->mask, pts_span_within(call, totals->span)));
	return 0;
}

static int reduce_events(struct pts_rank_totals *totals, struct pts_stream stream,
			 struct pts_err *err)
{
	PTS_AUTO(memory) struct event_scan *scan = calloc(1, sizeof(*scan));
	struct pts_thread_totals *thread = pts_totals_thread(totals, stream.tid);

	if (!scan || !thread)
		return pts_fail_memory(err);
	scan->totals = totals;
	scan->thread = thread;
	scan->is_main = stream.tid == totals->rank->main_tid;

	int rc = pts_visit_without(totals->rank->node->log, stream, MESSAGE_FIELDS, on_event, scan,
				   err);

	pts_accumulate(&thread->mpi_ns, scan->coverage.total);
	return rc;
}

/* Later events may have been logged already, but the rank's figures stop at that flush. */
static int reduce_open_call(struct pts_rank_totals *totals, const struct pts_listed_thread *listed,
			    struct pts_err *err)
{
	const struct pts_rank *rank = totals->rank;
	struct pts_thread_totals *thread = pts_totals_thread(totals, listed->tid);
	struct pts_site_totals *site = pts_totals_site(totals, listed->open_call.site);

	if (!thread || !site)
		return pts_fail_memory(err);
	if (listed->tid == rank->main_tid && !totals->last_call)
		totals->last_call = pts_rank_site(rank, listed->open_call.site)->function;
	if (!pts_rank_open_call(rank, listed->tid, thread->last_return_ns))
		return 0;
	int64_t start = pts_node_time(rank->node, listed->open_call.time);
	const struct pts_span call = { start, pts_node_end_time(rank->node, listed->open_call.time,
								listed->open_call.duration_ns) };

	site->has_events = true;
	if (listed->open_call.duration_ns)
		thread->last_return_ns = call.to;
	pts_accumulate(&site->time_ns, covered_ns(totals, call));
	pts_accumulate(&thread->mpi_ns, pts_totals_overlap(totals, call));
	return 0;
}

static int reduce_process(struct pts_rank_totals *totals, uint32_t process, struct pts_err *err)
{
	struct pts_log *log = totals->rank->node->log;
	const struct pts_stream *streams;
	size_t count = pts_log_streams_of(log, PTS_KIND_EVENT, process, &streams);
	int rc = 0;

	for (size_t i = 0; !rc && totals->rank->is_mpi && i < count; i++)
		rc = reduce_events(totals, streams[i], err);
	PTS_TABLE_EACH(struct pts_listed_thread, thread, &totals->rank->threads)
		if (!rc && thread->open_call.site)
			rc = reduce_open_call(totals, thread, err);
	rc = rc
		     ?: pts_visit_without(log, pts_stream_of(PTS_KIND_SAMPLE, process),
					  PTS_ACCESS_FIELDS, on_sample, totals, err);
	return rc
		       ?: pts_visit(log, pts_stream_of(PTS_KIND_OFF_CPU, process), on_off_cpu,
				    totals, err);
}

int pts_reduce_time(struct pts_rank_totals *totals, struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(process, &totals->rank->processes)
		rc = rc ?: reduce_process(totals, *process, err);
	return rc;
}
