#include "reports/html/pass.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "base/progress.h"
#include "merge/frozen.h"
#include "merge/visit.h"

/* For all bands together. They keep the blocks within their budgets. */
#define MOST_CELLS 131072
#define MOST_SAMPLE_ROWS 400000
#define MOST_SITE_ROWS 250000
#define MOST_BINS 1024
/* Rows of the logs: a second or two of decoding. Past it, some ranks stand for their band. */
#define MOST_ROWS_READ 30000000
#define ROWS_PER_THREAD 100000

struct job {
	struct pts_pass *pass;
	const struct pts_bands *bands;
	struct pts_profile *profile;
	size_t stride;
	atomic_size_t next_band;
};

struct pts_pass_reader {
	struct pts_stack_names *stacks;
	struct pts_table spots;
	struct pts_table sites; /* Of the current band: callee and label to struct site_time. */
	const struct pts_time_axis *axis;
	struct pts_band_history *history;
	const struct pts_rank *rank;
	struct pts_span span;
	int rc;
	struct pts_err err;
};

struct site_time {
	const struct pts_site *site;
	int64_t ns[];
};

static const struct pts_rank *rank_at(const struct job *job, size_t place)
{
	return pts_model_rank(pts_profile_model(job->profile),
			      job->bands->scope->ranks.numbers.items[place]);
}

static int on_sample(void *context, const void *data, struct pts_err *err)
{
	struct pts_pass_reader *reader = context;
	const struct pts_sample_row *row = data;
	const int64_t ns = pts_sample_time(reader->rank->node, row->time);
	struct pts_stack stack;

	if (!pts_rank_has(reader->rank, reader->span, ns))
		return 0;
	int rc = pts_stacks_resolve(reader->stacks, reader->rank, row->stack, row->site, &stack,
				    err);

	if (rc)
		return rc;
	const struct pts_spot spot = { stack.path, stack.file, stack.line };
	const void *known = pts_table_obtain(&reader->spots, &spot, sizeof(spot), 1, NULL);
	const struct pts_binned_row sample = { known ? pts_table_key(known) : NULL,
					       (ns - reader->axis->span.from) /
						       reader->axis->bin_ns,
					       pts_duration(row->weight_ns) };

	return known && pts_binned_add(&reader->history->samples, sample) ? 0
									  : pts_fail_memory(err);
}

static int read_samples(struct pts_pass_reader *reader)
{
	int rc = 0;

	reader->span = pts_rank_span(reader->rank, reader->axis->span);
	if (!pts_span_overlap(reader->span, reader->axis->span))
		return 0;
	PTS_EACH(process, &reader->rank->processes)
		rc = rc
			     ?: pts_visit_without(reader->rank->node->log,
						  pts_stream_of(PTS_KIND_SAMPLE, *process),
						  PTS_SAMPLE_DETAILS, on_sample, reader,
						  &reader->err);
	return rc;
}

static bool on_site(void *context, const struct pts_site *site, const int64_t *ns)
{
	struct pts_pass_reader *reader = context;
	const void *key[] = { site->callee, site->label };
	struct site_time *sum =
		pts_table_obtain(&reader->sites, key, sizeof(key),
				 sizeof(*sum) + reader->axis->bins * sizeof(*ns), NULL);

	if (!sum)
		return false;
	sum->site = site;
	for (size_t i = 0; i < reader->axis->bins; i++)
		pts_accumulate(&sum->ns[i], ns[i]);
	return true;
}

static int64_t scaled(int64_t amount, double scale)
{
	return llround(fmax(fmin((double)amount * scale, PTS_TIME_LIMIT), 0));
}

static void add_bin(struct pts_time_bin *sum, const struct pts_time_bin *bin, double scale)
{
	pts_accumulate(&sum->wall_ns, scaled(bin->wall_ns, scale));
	pts_accumulate(&sum->compute_ns, scaled(bin->compute_ns, scale));
	pts_accumulate(&sum->mpi_ns, scaled(bin->mpi_ns, scale));
	pts_accumulate(&sum->off_cpu_ns, scaled(bin->off_cpu_ns, scale));
	pts_accumulate(&sum->sent.messages, scaled(bin->sent.messages, scale));
	pts_accumulate(&sum->sent.bytes, scaled(bin->sent.bytes, scale));
	pts_accumulate(&sum->received.messages, scaled(bin->received.messages, scale));
	pts_accumulate(&sum->received.bytes, scaled(bin->received.bytes, scale));
	sum->traced_calls += bin->traced_calls * scale;
	sum->untraced_calls += bin->untraced_calls * scale;
	sum->estimated_messages += bin->estimated_messages * scale;
	sum->lacks_events |= bin->lacks_events;
}

static int read_timeline(const struct job *job, struct pts_pass_reader *reader, double scale)
{
	struct pts_band_history *history = reader->history;
	PTS_AUTO(memory) struct pts_time_bin *bins = calloc(reader->axis->bins, sizeof(*bins));
	struct pts_timeline timeline = { bins };
	const struct pts_site_visitor visitor = { on_site, reader };

	if (!bins)
		return pts_fail_memory(&reader->err);
	int rc = pts_timeline_reduce_sites(pts_profile_model(job->profile), reader->rank,
					   reader->axis, &timeline, &visitor, &reader->err);

	for (size_t i = 0; !rc && i < reader->axis->bins; i++)
		add_bin(&history->bins[i], &bins[i], scale);
	history->knows_mpi &= timeline.knows_mpi && !reader->rank->mpi_is_unseen;
	history->knows_cpu &= timeline.knows_cpu;
	history->is_estimated |= timeline.is_estimated;
	return rc;
}

static int keep_sites(struct pts_pass_reader *reader, double scale)
{
	struct pts_band_history *history = reader->history;
	int64_t most[MOST_BINS] = { 0 };

	PTS_TABLE_EACH(struct site_time, sum, &reader->sites) {
		for (size_t i = 0; i < reader->axis->bins; i++) {
			if (sum->ns[i] <= 0)
				continue;
			if (!pts_binned_add(&history->sites,
					    (struct pts_binned_row){ sum->site, i,
								     scaled(sum->ns[i], scale) }))
				return pts_fail_memory(&reader->err);
			if (sum->ns[i] > most[i]) {
				most[i] = sum->ns[i];
				history->bins[i].function = sum->site->function;
			}
		}
	}
	return 0;
}

static int read_band(const struct job *job, struct pts_pass_reader *reader, size_t index)
{
	const struct pts_band *band = &job->bands->items[index];
	const size_t bins = reader->axis->bins;
	struct pts_band_history *history = reader->history = &job->pass->histories[index];

	*history = (struct pts_band_history){
		.bins = calloc(bins, sizeof(*history->bins)),
		.samples = { MOST_SAMPLE_ROWS / job->bands->count, bins },
		.sites = { MOST_SITE_ROWS / job->bands->count, bins },
		.ranks_read = (band->count + job->stride - 1) / job->stride,
		.knows_mpi = true,
		.knows_cpu = true,
	};
	const double scale = (double)band->count / (double)history->ranks_read;
	int rc = history->bins ? 0 : pts_fail_memory(&reader->err);

	for (size_t i = 0; !rc && i < band->count; i++) {
		reader->rank = rank_at(job, band->first + i);
		if (reader->rank && i % job->stride == 0)
			rc = read_timeline(job, reader, scale);
		if (reader->rank && !rc)
			rc = read_samples(reader);
		pts_progress_add(1);
	}
	rc = rc ?: keep_sites(reader, scale);
	pts_table_clear(&reader->sites);
	if (!rc && !(pts_binned_finish(&history->samples) && pts_binned_finish(&history->sites)))
		return pts_fail_memory(&reader->err);
	return rc;
}

static void read_bands(void *context, size_t index)
{
	struct job *job = context;
	struct pts_pass_reader *reader = &job->pass->readers[index];

	reader->axis = &job->pass->axis;
	reader->stacks = pts_stacks_create(pts_profile_namer(job->profile));
	if (!reader->stacks)
		reader->rc = pts_fail_memory(&reader->err);
	for (size_t band; !reader->rc && (band = job->next_band++) < job->bands->count;)
		reader->rc = read_band(job, reader, band);
}

/* Gives what the ranks cover of the window, and how many rows their logs have. */
static struct pts_span survey(const struct job *job, int64_t *rows)
{
	const struct pts_scope *scope = job->bands->scope;
	struct pts_span all = { PTS_TIME_LIMIT, -PTS_TIME_LIMIT };

	for (size_t i = 0; i < scope->ranks.numbers.count; i++) {
		const struct pts_rank *rank = rank_at(job, i);

		if (!rank)
			continue;
		all = (struct pts_span){ pts_min(all.from, rank->start_ns),
					 pts_max(all.to, rank->end_ns) };
		PTS_EACH(process, &rank->processes)
			pts_accumulate(rows, pts_log_rows_of(rank->node->log, *process));
	}
	if (all.from >= all.to)
		return (struct pts_span){ 0 };
	return pts_span_within(all, pts_window_span(&scope->request->window));
}

int pts_pass_run(struct pts_pass *pass, const struct pts_bands *bands, struct pts_err *err)
{
	struct job job = { pass, bands, bands->scope->request->profile };
	int64_t rows = 0;

	if (!bands->count)
		return 0;
	pass->axis = pts_time_axis_of(survey(&job, &rows),
				      pts_min(MOST_CELLS / (int64_t)bands->count, MOST_BINS));
	if (!pass->axis.bins)
		return 0;
	const size_t count = pts_clamp(rows / ROWS_PER_THREAD, 1,
				       pts_min(pts_usable_cpus(), (int64_t)bands->count));

	job.stride = 1 + rows / MOST_ROWS_READ;
	pass->readers = calloc(count, sizeof(*pass->readers));
	if (!pass->readers)
		return pts_fail_memory(err);
	pass->reader_count = count;
	pts_parallel_tasks(count, read_bands, &job);
	for (size_t i = 0; i < count; i++) {
		if (pass->readers[i].rc) {
			*err = pass->readers[i].err;
			return pass->readers[i].rc;
		}
	}
	return 0;
}

void pts_pass_release(struct pts_pass *pass)
{
	for (size_t i = 0; i < PTS_MOST_BANDS; i++) {
		free(pass->histories[i].bins);
		free(pass->histories[i].samples.rows.items);
		free(pass->histories[i].sites.rows.items);
	}
	for (size_t i = 0; i < pass->reader_count; i++) {
		pts_stacks_free(pass->readers[i].stacks);
		pts_table_clear(&pass->readers[i].spots);
	}
	free(pass->readers);
}
