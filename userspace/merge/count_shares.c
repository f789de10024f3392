#include "merge/count_shares.h"

#include "merge/visit.h"

/* Fewer tell less than the time does. */
#define FEWEST_SAMPLES 4

struct site_samples {
	double all, inside;
};

struct search {
	struct pts_count_shares *shares;
	const struct pts_rank *rank;
	struct pts_span window;
	PTS_ARRAY(int64_t) flushes;
};

/* Rows of every kind start with their time. */
static int on_flush(void *context, const void *row, struct pts_err *err)
{
	struct search *search = context;
	const int64_t ns = pts_node_time(search->rank->node, *(const int64_t *)row);

	if (search->flushes.count && search->flushes.items[search->flushes.count - 1] == ns)
		return 0;
	int64_t *flush = PTS_PUSH(&search->flushes);

	if (!flush)
		return pts_fail_memory(err);
	*flush = ns;
	return 0;
}

static int by_value(const void *a, const void *b)
{
	return pts_compare(*(const int64_t *)a, *(const int64_t *)b);
}

/* False without memory. */
static bool sort_intervals(struct search *search)
{
	struct pts_count_shares *shares = search->shares;
	const struct pts_rank *rank = search->rank;
	struct pts_span interval = { PTS_ALL_TIME.from, PTS_ALL_TIME.from };
	int64_t shared_ns = 0, inside_ns = 0;

	if (search->flushes.count)
		qsort(search->flushes.items, search->flushes.count, sizeof(int64_t), by_value);
	PTS_EACH(flush, &search->flushes) {
		interval = (struct pts_span){ interval.to, *flush + 1 };

		const int64_t all = pts_mask_ns(rank->recorded, pts_rank_span(rank, interval));
		const int64_t inside =
			pts_rank_wall_ns(rank, pts_span_within(interval, search->window));

		if (inside &&
		    !pts_mask_add(inside < all ? &shares->shared : &shares->whole, interval))
			return false;
		if (inside && inside < all) {
			shared_ns += all;
			inside_ns += inside;
		}
	}
	pts_mask_settle(&shares->whole);
	pts_mask_settle(&shares->shared);
	shares->of_time = (double)inside_ns / (double)pts_max(shared_ns, 1);
	return true;
}

/* False without memory. */
static bool add_sample(struct pts_count_shares *shares, int64_t site, bool is_inside)
{
	struct site_samples *samples =
		pts_table_obtain(&shares->sites, &site, sizeof(site), sizeof(*samples), NULL);

	if (samples) {
		samples->all++;
		samples->inside += is_inside;
	}
	return samples;
}

static bool sends(const struct pts_site *site)
{
	return strcasestr(site->function, "send") || strstr(site->function, "MPI_Start");
}

static int on_sample(void *context, const void *data, struct pts_err *err)
{
	const struct search *search = context;
	const struct pts_sample_row *row = data;
	const struct pts_site *site = pts_rank_site(search->rank, row->site);
	const int64_t ns = pts_node_time(search->rank->node, row->time);

	if (!site || !pts_mask_has(&search->shares->shared, ns))
		return 0;
	const bool is_inside = pts_rank_has(search->rank, search->window, ns);

	if (!add_sample(search->shares, row->site, is_inside) ||
	    (sends(site) && !add_sample(search->shares, PTS_SENDING_SITES, is_inside)))
		return pts_fail_memory(err);
	return 0;
}

int pts_count_shares_find(struct pts_count_shares *shares, const struct pts_rank *rank,
			  struct pts_span window, struct pts_err *err)
{
	struct pts_log *log = rank->node->log;
	const uint32_t process = rank->processes.items[0];
	struct search search = { shares, rank, window };
	int rc = pts_visit(log, pts_stream_of(PTS_KIND_COUNT, process), on_flush, &search, err)
			 ?: pts_visit(log, pts_stream_of(PTS_KIND_TICK, 0), on_flush, &search, err);

	if (!rc && !sort_intervals(&search))
		rc = pts_fail_memory(err);
	free(search.flushes.items);
	return rc
		       ?: pts_visit_without(log, pts_stream_of(PTS_KIND_SAMPLE, process),
					    PTS_SAMPLE_DETAILS, on_sample, &search, err);
}

void pts_count_shares_release(struct pts_count_shares *shares)
{
	pts_mask_release(&shares->whole);
	pts_mask_release(&shares->shared);
	pts_table_clear(&shares->sites);
}

double pts_count_share_of(const struct pts_count_shares *shares, int64_t site)
{
	const struct site_samples *samples = pts_table_find(&shares->sites, &site, sizeof(site));

	return samples && samples->all >= FEWEST_SAMPLES ? samples->inside / samples->all
							 : shares->of_time;
}
