/* Ranks against time: a picture and its messages, or a record for each rank and bin. */
#include "reports/text/timeline.h"

#include <float.h>
#include <inttypes.h>

#include "base/progress.h"
#include "reports/prose.h"
#include "reports/traced.h"

/* Records are for scripts, so they do not depend on the terminal. */
#define RECORD_BINS 100

static const struct pts_field fields[] = {
	{ "rank" },
	{ "from_s" },
	{ "to_s" },
	{ "compute_s" },
	{ "mpi_s" },
	{ "off_cpu_s" },
	{ "mpi_function" },
	{ "messages_sent" },
	{ "bytes_sent" },
	{ "messages_received" },
	{ "bytes_received" },
	{ "traced_fraction" },
	{ "estimated_messages" },
	{ "paused_s" },
};

static struct pts_cell seconds_if(bool known, int64_t ns)
{
	return known ? pts_cell_real(pts_seconds(ns)) : pts_cell_null();
}

static struct pts_cell count_in(const struct pts_time_bin *bin, int64_t count)
{
	return bin->lacks_events ? pts_cell_null() : pts_cell_integer(count);
}

/* Unknown where events are missing and no gap says how many. */
static struct pts_cell scaled(const struct pts_time_bin *bin, double value)
{
	return bin->lacks_events && !bin->untraced_calls ? pts_cell_null() : pts_cell_real(value);
}

static int write_rank(struct pts_sheet *sheet, int64_t rank, const struct pts_time_axis *axis,
		      const struct pts_timeline *timeline, struct pts_err *err)
{
	int rc = 0;

	for (size_t i = 0; !rc && i < axis->bins; i++) {
		const struct pts_time_bin *bin = &timeline->bins[i];
		struct pts_span span = pts_time_axis_bin(axis, i);
		const struct pts_cell cells[PTS_COUNT(fields)] = {
			pts_cell_integer(rank),
			pts_cell_real(pts_seconds(span.from)),
			pts_cell_real(pts_seconds(span.to)),
			seconds_if(timeline->knows_cpu, bin->compute_ns),
			seconds_if(timeline->knows_mpi, bin->mpi_ns),
			seconds_if(timeline->knows_cpu, bin->off_cpu_ns),
			pts_cell_text(timeline->knows_mpi ? bin->function : NULL),
			count_in(bin, bin->sent.messages),
			count_in(bin, bin->sent.bytes),
			count_in(bin, bin->received.messages),
			count_in(bin, bin->received.bytes),
			scaled(bin, 1 - bin->untraced_calls /
						    fmax(bin->untraced_calls + bin->traced_calls,
							 DBL_MIN)),
			scaled(bin, round(bin->estimated_messages)),
			pts_cell_real(pts_seconds(bin->paused_ns)),
		};

		rc = pts_sheet_add(sheet, cells, err);
	}
	return rc;
}

static int write_records(const struct pts_scope *scope, struct pts_span span, struct pts_err *err)
{
	const struct pts_time_axis axis = pts_time_axis_of(span, RECORD_BINS);
	struct pts_time_bin bins[RECORD_BINS];
	struct pts_timeline timeline = { bins };
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = pts_sheet_open(scope->request->out, scope->request->format, 0, fields,
				PTS_COUNT(fields), &sheet, err);

	for (size_t i = 0; !rc && i < scope->ranks.numbers.count; i++) {
		rc = pts_timeline_of(scope, i, &axis, &timeline, err);
		pts_progress_results();
		rc = rc ?: write_rank(sheet, scope->ranks.numbers.items[i], &axis, &timeline, err);
	}
	return rc ?: pts_sheet_finish(sheet, err);
}

/* From the first start to the last end among the chosen ranks. */
static int find_lifetime(const struct pts_scope *scope, struct pts_span *span, struct pts_err *err)
{
	const struct pts_model *model = pts_profile_model(scope->request->profile);

	*span = (struct pts_span){ scope->ranks.numbers.count ? PTS_TIME_LIMIT : 0, 0 };
	PTS_EACH(number, &scope->ranks.numbers) {
		const struct pts_rank *rank = pts_model_rank(model, *number);

		if (!rank)
			return pts_fail(err, -ENOENT,
					"the log of rank %" PRId64 " is missing; copy it into %s",
					*number, scope->request->dir);
		span->from = pts_min(span->from, rank->start_ns);
		span->to = pts_max(span->to, rank->end_ns);
	}
	return 0;
}

void pts_timeline_tell_share(const struct pts_scope *scope, const char *consequence)
{
	double fraction = pts_traced_share(scope->db);

	if (fraction < 1 && !pts_profile_model(scope->request->profile)->trace_off)
		pts_prose(scope->request, "", "Tracing windows hold %s of the job's calls. %s",
			  pts_traced_percent(fraction).text, consequence);
}

static int show(const struct pts_scope *scope, struct pts_err *err)
{
	const struct pts_request *request = scope->request;
	struct pts_span lifetime;
	int rc = find_lifetime(scope, &lifetime, err);

	if (rc)
		return rc;

	struct pts_span span = pts_span_within(lifetime, pts_window_span(&request->window));

	if (!scope->is_text) {
		pts_timeline_tell_share(scope,
					"Counts of messages are null where calls are missing; "
					"estimated_messages scales from the windows.");
		return write_records(scope, span, err);
	}
	pts_prose_heading(scope, "Timeline");
	if (span.from < span.to)
		return pts_timeline_draw(scope, span, err)
			       ?: pts_timeline_list_messages(scope, span, err);
	if (lifetime.from < lifetime.to)
		pts_prose(request, "",
			  "Nothing to draw: the ranks ran from %.6f s to %.6f s. Choose --from and "
			  "--to within that.",
			  pts_seconds(lifetime.from), pts_seconds(lifetime.to));
	else
		pts_prose(request, "", "Nothing to draw: no rank ran for a measurable time.");
	return 0;
}

int pts_view_timeline(const struct pts_request *request, struct pts_err *err)
{
	return pts_scope_run(request, show, err);
}
