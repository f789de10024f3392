#include "analysis/sightings.h"

#include "merge/kernel_reasons.h"
#include "merge/reduce_kernel.h"

/* Samples that no slice holds serve only the profile, for which some of them are enough. */
#define ENOUGH_SAMPLES 128
#define THINNING 8

struct reading {
	struct pts_sightings *sightings;
	struct pts_spotter *spotter;
	struct pts_span span;
	int64_t at; /* Of the thread's row at hand. */
	bool is_outside_mpi;
};

/* Every row that is read here starts so. */
struct thread_row {
	int64_t time, tid;
};

void pts_sightings_release(struct pts_sightings *sightings)
{
	for (int i = 0; i < PTS_FEEDS; i++)
		free(sightings->feeds[i].ahead.items);
	free(sightings->profile.parts.items);
}

static int keep(struct reading *reading, enum pts_feed_kind kind, struct pts_ingredient what,
		struct pts_err *err)
{
	if (reading->at < reading->span.from || what.share <= 0)
		return 0;
	struct pts_sighting *kept = PTS_PUSH(&reading->sightings->feeds[kind].ahead);

	if (!kept)
		return pts_fail_memory(err);
	if (kind == PTS_FEED_DELAYS || kind == PTS_FEED_SLEEPS)
		what.is_outside = !pts_mask_has(reading->sightings->rank->region,
						reading->at - (int64_t)(what.share / 2));
	*kept = (struct pts_sighting){ reading->at, what, reading->is_outside_mpi };
	return 0;
}

/* Work in the kernel that is no reason to sleep, but that the findings count with faults or files.
 */
static enum pts_cause kindred_cause(const struct pts_path *kernel)
{
	static const struct {
		const char *mark;
		enum pts_cause cause;
	} kin[] = {
		{ "munmap", PTS_CAUSE_PAGE_FAULTS },   { "vm_mmap", PTS_CAUSE_PAGE_FAULTS },
		{ "sys_brk", PTS_CAUSE_PAGE_FAULTS },  { "do_madvise", PTS_CAUSE_PAGE_FAULTS },
		{ "_file_read_iter", PTS_CAUSE_DISK }, { "_file_write_iter", PTS_CAUSE_DISK },
		{ "_perform_write", PTS_CAUSE_DISK },
	};

	for (; kernel; kernel = kernel->caller)
		for (size_t i = 0; i < PTS_COUNT(kin); i++)
			if (strstr(kernel->function->name, kin[i].mark))
				return kin[i].cause;
	return PTS_CAUSE_COMPUTE;
}

static enum pts_cause cause_of(const struct pts_path *kernel)
{
	switch (pts_kernel_work_of(kernel, false).reason) {
	case PTS_REASON_RECLAIM:
	case PTS_REASON_SWAP:
		return PTS_CAUSE_RECLAIM;
	case PTS_REASON_PAGE_FAULT:
		return PTS_CAUSE_PAGE_FAULTS;
	case PTS_REASON_DISK:
		return PTS_CAUSE_DISK;
	default:
		return kindred_cause(kernel);
	}
}

/* Leaves PTS_CAUSE_COMPUTE where the kernel's stack shows no other. */
static int find_cause(struct reading *reading, int64_t kernel_stack, enum pts_cause *out,
		      struct pts_err *err)
{
	struct pts_spotter *spotter = reading->spotter;
	struct pts_stack kernel;
	bool is_new;

	if (!kernel_stack)
		return 0;
	int rc = pts_stacks_resolve(spotter->stacks, reading->sightings->rank, kernel_stack, 0,
				    &kernel, err);

	if (rc)
		return rc;
	const void *key = kernel.path;
	enum pts_cause *cause =
		pts_table_obtain(&spotter->causes, &key, sizeof(key), sizeof(*cause), &is_new);

	if (!cause)
		return pts_fail_memory(err);
	if (is_new)
		*cause = cause_of(kernel.path);
	*out = *cause;
	return 0;
}

static int find_function(struct reading *reading, int64_t stack, int64_t site,
			 struct pts_ingredient *what, struct pts_err *err)
{
	struct pts_stack user;
	int rc = pts_stacks_resolve(reading->spotter->stacks, reading->sightings->rank, stack, site,
				    &user, err);

	if (rc)
		return rc;
	what->path = user.path;
	what->function = what->cause == PTS_CAUSE_COMPUTE ? user.path->function->name
							  : pts_responsible_function(user.path);
	return 0;
}

static int on_sample(void *context, const void *data, struct pts_err *err)
{
	struct reading *reading = context;
	struct pts_sightings *sightings = reading->sightings;
	const struct pts_sample_row *row = data;
	struct pts_ingredient what = { .share = (double)pts_duration(row->weight_ns) };

	if (reading->at < reading->span.from &&
	    sightings->profile.ns > ENOUGH_SAMPLES * what.share) {
		if (((uint64_t)row->time * UINT64_C(0x9e3779b97f4a7c15) >> 40) % THINNING)
			return 0;
		what.share *= THINNING;
	}
	int rc = find_cause(reading, row->kernel_stack, &what.cause, err);

	if (rc || what.share <= 0 || (row->site && what.cause == PTS_CAUSE_COMPUTE))
		return rc;
	what.is_outside = !pts_mask_has(sightings->rank->region, reading->at);
	rc = find_function(reading, row->stack, row->site, &what, err);
	if (rc || row->site)
		return rc ?: keep(reading, PTS_FEED_KERNEL, what, err);
	if (pts_span_has(pts_rank_span(sightings->rank, reading->spotter->examination->window),
			 reading->at) &&
	    !pts_mix_add(&sightings->profile, &what))
		return pts_fail_memory(err);
	return keep(reading, PTS_FEED_SAMPLES, what, err);
}

/* Of what ended at time, without any freeze in it. */
static double live_ns(const struct reading *reading, int64_t time, int64_t duration_ns)
{
	const struct pts_node *node = reading->sightings->rank->node;

	if (!node->map.cuts)
		return (double)pts_duration(duration_ns);
	const struct pts_span span = pts_node_span_until(node, time, duration_ns);

	return (double)(span.to - span.from);
}

static int on_off_cpu(void *context, const void *data, struct pts_err *err)
{
	struct reading *reading = context;
	const struct pts_off_cpu_row *row = data;

	reading->is_outside_mpi = !row->site;
	return keep(
		reading, PTS_FEED_DELAYS,
		(struct pts_ingredient){ row->preempted ? PTS_CAUSE_PREEMPTED : PTS_CAUSE_ASLEEP,
					 reading->spotter->unknown, NULL,
					 live_ns(reading, row->time, row->duration_ns) },
		err);
}

static int on_delay(void *context, const void *data, struct pts_err *err)
{
	struct reading *reading = context;
	const struct pts_delay_row *row = data;
	const int64_t *rank = pts_table_find(&reading->sightings->rank->node->ranks_by_process,
					     &row->process, sizeof(row->process));
	char name[sizeof("rank -2147483648")];

	if (rank)
		snprintf(name, sizeof(name), "rank %d", (int)*rank);
	else
		snprintf(name, sizeof(name), "%.15s", pts_runner_name(row->runner, row->name.data));

	const struct pts_ingredient what = { PTS_CAUSE_PREEMPTED, reading->spotter->unknown,
					     pts_namer_intern(reading->spotter->examination->namer,
							      name),
					     live_ns(reading, row->time, row->duration_ns) };

	return what.culprit ? keep(reading, PTS_FEED_DELAYS, what, err) : pts_fail_memory(err);
}

static int on_charge(void *context, const void *data, struct pts_err *err)
{
	struct reading *reading = context;
	const struct pts_charge_row *row = data;
	struct pts_ingredient what = { .share = live_ns(reading, row->time, row->blocked_ns) };

	if (what.share <= 0)
		return 0;
	reading->is_outside_mpi = !row->site;

	int rc = find_cause(reading, row->kernel_stack, &what.cause, err);

	if (what.cause == PTS_CAUSE_COMPUTE)
		what.cause = row->awaits_io ? PTS_CAUSE_DISK : PTS_CAUSE_ASLEEP;
	rc = rc ?: find_function(reading, row->stack, row->site, &what, err);
	return rc ?: keep(reading, PTS_FEED_SLEEPS, what, err);
}

static void drop_taken(struct pts_feed *feed)
{
	if (!feed->next)
		return;
	feed->ahead.count -= feed->next;
	memmove(feed->ahead.items, feed->ahead.items + feed->next,
		feed->ahead.count * sizeof(*feed->ahead.items));
	feed->next = 0;
}

/* Stops between two chunks, so that the next reading can start at one. */
static int read_on(struct reading *reading, struct pts_feed *feed, enum pts_kind kind,
		   pts_visitor *visitor, struct pts_err *err)
{
	const struct pts_rank *rank = reading->sightings->rank;
	const struct pts_stream stream = pts_stream_of(kind, rank->processes.items[0]);
	PTS_AUTO(cursor)
	struct pts_cursor *cursor =
		feed->has_begun ? pts_cursor_open_at(rank->node->log, stream, feed->resume)
				: pts_cursor_open(rank->node->log, stream);
	size_t beyond = 0;

	if (!cursor)
		return pts_fail_memory(err);
	if (kind == PTS_KIND_SAMPLE)
		pts_cursor_leave_out(cursor, PTS_SAMPLE_DETAILS);
	feed->has_begun = true;
	for (const struct thread_row *row; (row = pts_cursor_next(cursor));) {
		const struct pts_chunk_place place = pts_cursor_place(cursor);
		bool starts_chunk = place.index != feed->resume.index;

		feed->resume = place;
		if (starts_chunk && beyond >= reading->spotter->ahead)
			return 0;
		if (row->tid != reading->sightings->tid)
			continue;
		reading->at = feed->read_until = pts_node_time(rank->node, row->time);
		beyond += reading->at > reading->span.to;

		int rc = visitor(reading, row, err);

		if (rc)
			return rc;
	}
	feed->has_ended = true;
	return pts_cursor_status(cursor, err);
}

static bool has_rows(const struct pts_rank *rank, enum pts_kind kind)
{
	const struct pts_stream *streams;

	return pts_log_streams_of(rank->node->log, kind, rank->processes.items[0], &streams);
}

static int reach(struct reading *reading, enum pts_feed_kind which, enum pts_kind kind,
		 pts_visitor *visitor, struct pts_err *err)
{
	struct pts_feed *feed = &reading->sightings->feeds[which];

	if (feed->has_ended || (feed->has_begun && feed->read_until > reading->span.to))
		return 0;
	drop_taken(feed);
	if (which == PTS_FEED_SAMPLES)
		drop_taken(&reading->sightings->feeds[PTS_FEED_KERNEL]);
	feed->has_ended = !has_rows(reading->sightings->rank, kind);
	return feed->has_ended ? 0 : read_on(reading, feed, kind, visitor, err);
}

int pts_sightings_reach(struct pts_sightings *sightings, struct pts_spotter *spotter,
			struct pts_span span, struct pts_err *err)
{
	struct reading reading = { sightings, spotter, span };

	if (!sightings->rank->processes.count)
		return 0;
	if (!sightings->feeds[PTS_FEED_SAMPLES].has_ended &&
	    !sightings->feeds[PTS_FEED_SAMPLES].has_begun)
		sightings->has_reasons = has_rows(sightings->rank, PTS_KIND_USAGE);

	int rc = reach(&reading, PTS_FEED_SAMPLES, PTS_KIND_SAMPLE, on_sample, err);

	if (!sightings->has_reasons)
		return rc ?: reach(&reading, PTS_FEED_DELAYS, PTS_KIND_OFF_CPU, on_off_cpu, err);
	rc = rc ?: reach(&reading, PTS_FEED_DELAYS, PTS_KIND_DELAY, on_delay, err);
	return rc ?: reach(&reading, PTS_FEED_SLEEPS, PTS_KIND_CHARGE, on_charge, err);
}
