#include <math.h>

#include "reports/prose.h"
#include "reports/text/compare.h"

/* Of the longer run. Text leaves out what has moved less, unless its counts have changed. */
#define LEAST_SHARE 0.002

struct diff {
	const struct pts_request *request;
	const struct pts_digest *runs;
	const struct pts_changes *changes;
};

static const char *const part_names[PTS_PARTS][2] = {
	{ "wall", "run time" },	    { "compute", "computation" }, { "mpi", "MPI" },
	{ "waiting", "  waiting" }, { "off_cpu", "off the CPU" },
};

static const struct pts_field data_fields[] = {
	{ "kind" },	    { "name" },	   { "site_a" },   { "site_b" },
	{ "a_s" },	    { "b_s" },	   { "change_s" }, { "error_s" },
	{ "within_error" }, { "a_max_s" }, { "b_max_s" },  { "max_within_error" },
	{ "a_calls" },	    { "b_calls" }, { "a_bytes" },  { "b_bytes" },
};

static struct pts_cell verdict_of(struct pts_shift shift)
{
	return isnan(shift.error) ? pts_cell_null() : pts_cell_integer(shift.is_within_error);
}

static int add_data_row(struct pts_sheet *sheet, const struct pts_change *change,
			struct pts_err *err)
{
	const struct pts_item *a = &change->before, *b = &change->after;
	const struct pts_item *item = pts_change_item(change);
	const struct pts_cell cells[] = {
		pts_cell_text(item->site ? "site" : "function"),
		pts_cell_text(item->function),
		pts_cell_text(a->site),
		pts_cell_text(b->site),
		pts_cell_real(a->mean.seconds),
		pts_cell_real(b->mean.seconds),
		pts_cell_real(change->mean.seconds),
		pts_cell_real(change->mean.error),
		verdict_of(change->mean),
		pts_cell_real(a->most.seconds),
		pts_cell_real(b->most.seconds),
		verdict_of(change->most),
		pts_compare_count(a->calls),
		pts_compare_count(b->calls),
		pts_compare_count(a->bytes),
		pts_compare_count(b->bytes),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int write_data(const struct diff *diff, struct pts_err *err)
{
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = pts_sheet_open(diff->request->out, diff->request->format, 0, data_fields,
				PTS_COUNT(data_fields), &sheet, err);

	for (int part = 0; !rc && part < PTS_PARTS; part++) {
		const double a = diff->runs[0].parts[part], b = diff->runs[1].parts[part];
		const struct pts_cell cells[PTS_COUNT(data_fields)] = {
			pts_cell_text("run"), pts_cell_text(part_names[part][0]),
			pts_cell_null(),      pts_cell_null(),
			pts_cell_real(a),     pts_cell_real(b),
			pts_cell_real(b - a),
		};

		rc = pts_sheet_add(sheet, cells, err);
	}
	PTS_EACH(change, &diff->changes->list)
		rc = rc ?: add_data_row(sheet, change, err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static struct pts_figure percent_change(double a, double b)
{
	if (a == b)
		return PTS_FIGURE("same");
	if (!a || isnan(a + b))
		return PTS_FIGURE("%s", isnan(a + b) ? "n/a" : "new");
	if (fabs(b - a) < 0.0005 * a)
		return PTS_FIGURE("<0.1%%");
	if (b >= 10 * a)
		return PTS_FIGURE("%.0fx", b / a);
	return PTS_FIGURE("%+.1f%%", 100 * (b - a) / a);
}

static int show_parts(const struct diff *diff, struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "seconds" },
		{ NULL, "A", PTS_STYLE_SECONDS },
		{ NULL, "B", PTS_STYLE_SECONDS },
		{ NULL, "change", PTS_STYLE_SECONDS },
		{ NULL, "by", PTS_STYLE_PERCENT },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = pts_sheet_open(diff->request->out, PTS_FORMAT_TEXT, diff->request->width, fields,
				PTS_COUNT(fields), &sheet, err);

	for (int part = 0; !rc && part < PTS_PARTS; part++) {
		const double a = diff->runs[0].parts[part], b = diff->runs[1].parts[part];
		const struct pts_figure change = pts_compare_signed(b - a, false);
		const struct pts_figure share = percent_change(a, b);
		const struct pts_cell cells[] = { pts_cell_text(part_names[part][1]),
						  pts_cell_real(a), pts_cell_real(b),
						  pts_cell_text(change.text),
						  pts_cell_text(share.text) };

		if (!isnan(a) || !isnan(b))
			rc = pts_sheet_add(sheet, cells, err);
	}
	return rc ?: pts_sheet_finish(sheet, err);
}

static bool is_worth_a_row(const struct diff *diff, const struct pts_change *change)
{
	const double longer =
		fmax(diff->runs[0].parts[PTS_PART_WALL], diff->runs[1].parts[PTS_PART_WALL]);

	return !diff->request->limit || pts_change_size(change) >= LEAST_SHARE * longer ||
	       (pts_change_item(change)->site && (change->before.calls != change->after.calls ||
						  change->before.bytes != change->after.bytes));
}

static int add_text_row(struct pts_sheet *sheet, const struct pts_change *change,
			struct pts_err *err)
{
	const struct pts_item *a = &change->before, *b = &change->after;
	const struct pts_figure mean =
		pts_compare_signed(change->mean.seconds, change->mean.is_within_error);
	const struct pts_figure most =
		pts_compare_signed(change->most.seconds, change->most.is_within_error);
	const struct pts_figure calls = percent_change(a->calls, b->calls);
	const struct pts_figure bytes = percent_change(a->bytes, b->bytes);
	const struct pts_label label = pts_compare_label(pts_change_item(change));
	const struct pts_cell cells[] = {
		pts_cell_real(a->mean.seconds), pts_cell_real(b->mean.seconds),
		pts_cell_text(mean.text),	pts_cell_real(change->mean.error),
		pts_cell_text(most.text),	pts_cell_text(calls.text),
		pts_cell_text(bytes.text),	pts_cell_text(label.text),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int show_changes(const struct diff *diff, bool of_sites, struct pts_err *err)
{
	const struct pts_request *request = diff->request;
	const bool has_most = !of_sites && diff->runs[0].ranks + diff->runs[1].ranks > 2;
	const struct pts_field fields[] = {
		{ NULL, "A", PTS_STYLE_SECONDS },
		{ NULL, "B", PTS_STYLE_SECONDS },
		{ NULL, "change", PTS_STYLE_SECONDS },
		{ NULL, of_sites ? NULL : "error", PTS_STYLE_SECONDS },
		{ NULL, has_most ? "slowest" : NULL, PTS_STYLE_SECONDS },
		{ NULL, of_sites ? "calls" : NULL, PTS_STYLE_COUNT },
		{ NULL, of_sites ? "bytes" : NULL, PTS_STYLE_COUNT },
		{ NULL, of_sites ? "MPI site" : "function", PTS_STYLE_NAME },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	long count = 0;
	int rc = pts_sheet_open(request->out, PTS_FORMAT_TEXT, request->width, fields,
				PTS_COUNT(fields), &sheet, err);

	pts_prose_gap(request);
	PTS_EACH(change, &diff->changes->list)
		if (!rc && !pts_change_item(change)->site == !of_sites &&
		    is_worth_a_row(diff, change) && count++ < pts_compare_limit(request))
			rc = add_text_row(sheet, change, err);
	if (count)
		rc = rc ?: pts_sheet_finish(sheet, err);
	else
		pts_prose(request, "", "No %s is known to have changed by %g%% of the run.",
			  of_sites ? "MPI site" : "function", 100 * LEAST_SHARE);
	pts_prose_omitted(request, pts_compare_limit(request), count,
			  of_sites ? "sites" : "functions");
	return rc;
}

static int write_text(const struct diff *diff, struct pts_err *err)
{
	const struct pts_request *request = diff->request;

	for (const struct pts_digest *run = diff->runs; run < diff->runs + 2; run++)
		pts_prose(request, run == diff->runs ? "A: " : "B: ", "%s, %d rank%s: %.300s",
			  run->name, run->ranks, pts_plural(run->ranks), run->command);
	pts_prose_gap(request);

	const int rc = show_parts(diff, err) ?: show_changes(diff, false, err) ?: show_changes(diff, true, err);

	if (rc)
		return rc;
	pts_prose_gap(request);
	pts_prose(request, "",
		  "Seconds of the mean rank; slowest is the change on the rank with most of a "
		  "function. ~ marks a change within the sampling error. Runs also vary by "
		  "themselves: repeat one to see how much.");
	return 0;
}

int pts_view_diff(const struct pts_request *request, const struct pts_digest runs[2],
		  const struct pts_changes *changes, struct pts_err *err)
{
	const struct diff diff = { request, runs, changes };
	const int rc = request->format == PTS_FORMAT_TEXT ? write_text(&diff, err)
							  : write_data(&diff, err);

	if (rc)
		return rc;
	if (runs[0].ranks != runs[1].ranks)
		pts_prose(
			request, "Note: ",
			"The numbers of ranks differ, %d and %d. Times are for one rank, but calls "
			"and bytes for all. ptsample scale sets such runs against the ideal.",
			runs[0].ranks, runs[1].ranks);
	pts_compare_caveats(request, runs, 2);
	return 0;
}
