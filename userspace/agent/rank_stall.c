#include "agent/rank_stall.h"

#include <sys/param.h>

#include "agent/rank_reader_state.h"
#include "base/clock.h"
#include "mpi-shim/state.h"

#define DESCRIBED_AFTER_NS PTS_NS_PER_S
/* A job whose long waits are healthy must not fill its log with them, so the patience grows. */
#define FIRST_PATIENCE_NS (2 * PTS_NS_PER_S)
#define STALLS_PER_DOUBLING 8
#define MOST_DOUBLINGS 8
/* After a longer gap between two looks, the whole job may have been suspended, agent and all. */
#define LONGEST_STEP_NS PTS_NS_PER_S

static enum pts_stall_kind kind_of(enum pts_awaits awaits)
{
	if (awaits == PTS_AWAITS_NOTHING)
		return PTS_STALL_NONE;
	if (awaits == PTS_AWAITS_UNKNOWN || awaits > PTS_AWAITS_ANY)
		return PTS_STALL_OPAQUE;
	return awaits == PTS_AWAITS_ANY ? PTS_STALL_ANY : PTS_STALL_ALL;
}

/* Fills in all but the facts and the time. Returns the thread that waits, or NULL. */
static const struct pts_shared_thread *glance(struct pts_rank_reader *reader, size_t threads,
					      struct pts_stall *stall)
{
	const struct pts_shared_tables *tables = &reader->header->tables;
	const struct pts_shared_thread *waiter = NULL;
	size_t in_calls = 0;

	PTS_EACH(ring, &reader->rings) {
		uint32_t site = PTS_ACQUIRE(ring->shared->state) & PTS_STATE_SITE_MASK;

		if (!site || site > reader->sites.count || in_calls++)
			continue;
		waiter = ring->shared;
		stall->site = site;
		stall->kind = kind_of(reader->sites.items[site - 1]->awaits);
	}
	if (reader->finalizing && stall->kind <= PTS_STALL_OPAQUE) {
		stall->kind = PTS_STALL_FINALIZED;
		return NULL;
	}
	if (in_calls > 1 ||
	    (tables->allows_threads && threads > 1 + (size_t)tables->library_threads))
		stall->flags |= PTS_STALL_HAS_THREADS;
	return waiter;
}

static uint64_t calls_so_far(const struct pts_rank_reader *reader)
{
	uint64_t calls = 0;

	PTS_EACH(counter, &reader->counters)
		calls += PTS_LOAD(counter->shared->totals.calls);
	PTS_EACH(ring, &reader->rings)
		calls += PTS_LOAD(ring->shared->unrecorded_calls);
	return calls;
}

/* A traced call knows when it began, which may be earlier than we saw it. */
static int64_t first_still_ns(struct pts_rank_reader *reader, int64_t now)
{
	const struct pts_rank_watch *watch = &reader->watch;

	if (!watch->waiter || !(PTS_ACQUIRE(watch->waiter->state) & PTS_STATE_TIMED) ||
	    !watch->looked_at)
		return 0;
	int64_t entered = pts_rank_reader_time(reader, PTS_LOAD(watch->waiter->entered));

	return MAX(now - MAX(entered, watch->looked_at), 0);
}

static void describe(struct pts_rank_reader *reader)
{
	struct pts_rank_watch *watch = &reader->watch;

	pts_rank_reader_add_facts(reader, watch->waiter, &watch->stall);
	watch->is_described = watch->stall->still_ns >= DESCRIBED_AFTER_NS;
	watch->facts_logged_at = 0;
}

void pts_rank_reader_watch(struct pts_rank_reader *reader, int64_t now, size_t threads,
			   bool is_stopped)
{
	struct pts_rank_watch *watch = &reader->watch;
	struct pts_stall seen = { .world = (int64_t)(reader->header->identity.world >> 1),
				  .world_rank = reader->world_rank,
				  .flags = PTS_STALL_PARTIAL };

	if (!reader->initialized || (!watch->stall && !(watch->stall = calloc(1, sizeof(seen)))))
		return;
	struct pts_stall *stall = watch->stall;
	uint64_t calls = calls_so_far(reader);

	if (watch->looked_at)
		watch->looked_at = MAX(watch->looked_at, now - LONGEST_STEP_NS);
	watch->waiter = glance(reader, threads, &seen);
	if (calls != watch->calls || seen.kind != watch->kind || !seen.kind) {
		*stall = seen;
		stall->still_ns = is_stopped || !seen.kind ? 0 : first_still_ns(reader, now);
		watch->is_described = false;
		watch->facts_logged_at = 0;
	} else if (!is_stopped && watch->looked_at) {
		stall->still_ns += MAX(now - watch->looked_at, 0);
	}
	/* The time counts from when the last thread that could have helped has gone. */
	if (stall->flags & ~seen.flags & PTS_STALL_HAS_THREADS) {
		stall->still_ns = 0;
		watch->is_described = false;
	}
	stall->flags =
		(stall->flags & ~PTS_STALL_HAS_THREADS) | (seen.flags & PTS_STALL_HAS_THREADS);
	stall->site = seen.site;
	watch->calls = calls;
	watch->kind = seen.kind;
	watch->looked_at = is_stopped ? 0 : now;
	if (!watch->is_described && stall->still_ns >= DESCRIBED_AFTER_NS)
		describe(reader);
}

const struct pts_stall *pts_rank_reader_stall(const struct pts_rank_reader *reader)
{
	return reader->watch.stall;
}

bool pts_rank_reader_has_news(const struct pts_rank_reader *reader)
{
	const struct pts_rank_watch *watch = &reader->watch;
	unsigned doublings = MIN(watch->stalls_logged / STALLS_PER_DOUBLING, MOST_DOUBLINGS);

	return watch->stall && !watch->facts_logged_at &&
	       watch->stall->still_ns >= FIRST_PATIENCE_NS << doublings;
}

static void log_facts(struct pts_rank_reader *reader, int64_t now)
{
	const struct pts_stall *stall = reader->watch.stall;

	for (const struct pts_fact *fact = stall->facts; fact < stall->facts + stall->fact_count;
	     fact++)
		pts_rank_reader_log(reader, PTS_KIND_STALL_FACT,
				    &(struct pts_stall_fact_row){ now, fact->kind, fact->flags,
								  fact->peer, fact->tag, fact->comm,
								  fact->count });
	reader->watch.facts_logged_at = now;
}

void pts_rank_reader_log_stall(struct pts_rank_reader *reader, int64_t now,
			       enum pts_stall_occasion occasion)
{
	struct pts_rank_watch *watch = &reader->watch;
	bool is_news = pts_rank_reader_has_news(reader);

	if (!watch->stall)
		return;
	if (is_news || occasion != PTS_STALL_AT_FLUSH) {
		watch->stalls_logged += is_news;
		if (!watch->is_described)
			describe(reader);
		if (!watch->facts_logged_at)
			log_facts(reader, now);
	}
	const struct pts_stall *stall = watch->stall;
	const struct pts_stall_row row = { now,
					   stall->kind,
					   stall->flags,
					   stall->site,
					   stall->still_ns,
					   watch->facts_logged_at,
					   occasion == PTS_STALL_AT_END,
					   (int64_t)stall->fact_count };

	if (row.described || watch->is_open_in_log)
		pts_rank_reader_log(reader, PTS_KIND_STALL, &row);
	watch->is_open_in_log = row.described;
}

uint32_t pts_rank_reader_site_of(struct pts_rank_reader *reader, uint32_t tid)
{
	PTS_EACH(ring, &reader->rings) {
		uint32_t site = PTS_ACQUIRE(ring->shared->state) & PTS_STATE_SITE_MASK;

		if (site && site <= reader->sites.count &&
		    reader->context.translate_tid(reader->context.owner,
						  PTS_LOAD(ring->shared->tid)) == tid)
			return site;
	}
	return 0;
}
