#include <math.h>

#include "reports/prose.h"
#include "reports/text/compare.h"

/* Of the largest run. Text leaves out what loses less. */
#define LEAST_SHARE 0.005

/* The cells of a row, of which a size and a loss each fill their own. */
enum column {
	KIND,
	SCALING,
	RANKS,
	RUNS,
	SECONDS,
	SHORTEST,
	LONGEST,
	IDEAL,
	LOST,
	SPEEDUP,
	EFFICIENCY,
	SERIAL,
	COMPUTE,
	MPI,
	OFF_CPU,
	FUNCTION,
	SITE,
	BASE,
	ERROR,
	WITHIN_ERROR,
	COLUMNS
};

static const struct pts_field data_fields[COLUMNS] = {
	{ "kind" },	 { "scaling" }, { "ranks" },	  { "runs" },
	{ "seconds" },	 { "min_s" },	{ "max_s" },	  { "ideal_s" },
	{ "lost_s" },	 { "speedup" }, { "efficiency" }, { "serial_fraction" },
	{ "compute_s" }, { "mpi_s" },	{ "off_cpu_s" },  { "function" },
	{ "site" },	 { "base_s" },	{ "error_s" },	  { "within_error" },
};

static const struct pts_size *largest(const struct pts_scaling *scaling)
{
	return &scaling->sizes.items[scaling->sizes.count - 1];
}

static const char *kind_name(const struct pts_scaling *scaling)
{
	return scaling->kind == PTS_SCALING_WEAK ? "weak" : "strong";
}

static int add_size_data(struct pts_sheet *sheet, const struct pts_scaling *scaling,
			 const struct pts_size *size, struct pts_err *err)
{
	const struct pts_cell cells[COLUMNS] = {
		[KIND] = pts_cell_text("size"),
		[SCALING] = pts_cell_text(kind_name(scaling)),
		[RANKS] = pts_cell_integer(size->ranks),
		[RUNS] = pts_cell_integer(size->runs),
		[SECONDS] = pts_cell_real(size->parts[PTS_PART_WALL]),
		[SHORTEST] = pts_cell_real(size->shortest_s),
		[LONGEST] = pts_cell_real(size->longest_s),
		[IDEAL] = pts_cell_real(size->ideal_s),
		[LOST] = pts_cell_real(size->parts[PTS_PART_WALL] - size->ideal_s),
		[SPEEDUP] = pts_cell_real(size->speedup),
		[EFFICIENCY] = pts_cell_real(size->efficiency),
		[SERIAL] = pts_cell_real(size->serial_fraction),
		[COMPUTE] = pts_cell_real(size->parts[PTS_PART_COMPUTE]),
		[MPI] = pts_cell_real(size->parts[PTS_PART_MPI]),
		[OFF_CPU] = pts_cell_real(size->parts[PTS_PART_OFF_CPU]),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int add_loss_data(struct pts_sheet *sheet, const struct pts_scaling *scaling,
			 const struct pts_loss *loss, struct pts_err *err)
{
	const struct pts_cell cells[COLUMNS] = {
		[KIND] = pts_cell_text(loss->item->site ? "site" : "function"),
		[SCALING] = pts_cell_text(kind_name(scaling)),
		[RANKS] = pts_cell_integer(largest(scaling)->ranks),
		[RUNS] = pts_cell_integer(largest(scaling)->runs),
		[SECONDS] = pts_cell_real(loss->seconds),
		[IDEAL] = pts_cell_real(loss->ideal_s),
		[LOST] = pts_cell_real(loss->lost_s),
		[FUNCTION] = pts_cell_text(loss->item->function),
		[SITE] = pts_cell_text(loss->item->site),
		[BASE] = pts_cell_real(loss->base_s),
		[ERROR] = pts_cell_real(loss->error_s),
		[WITHIN_ERROR] = isnan(loss->error_s) ? pts_cell_null()
						      : pts_cell_integer(loss->is_within_error),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int write_data(const struct pts_request *request, const struct pts_scaling *scaling,
		      struct pts_err *err)
{
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc =
		pts_sheet_open(request->out, request->format, 0, data_fields, COLUMNS, &sheet, err);

	PTS_EACH(size, &scaling->sizes)
		rc = rc ?: add_size_data(sheet, scaling, size, err);
	PTS_EACH(loss, &scaling->losses)
		rc = rc ?: add_loss_data(sheet, scaling, loss, err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static int add_size_text(struct pts_sheet *sheet, const struct pts_size *size, struct pts_err *err)
{
	const struct pts_figure speedup = PTS_FIGURE("%.2f", size->speedup);
	const struct pts_cell cells[] = {
		pts_cell_integer(size->ranks),
		pts_cell_integer(size->runs),
		pts_cell_real(size->parts[PTS_PART_WALL]),
		pts_cell_real(size->runs > 1 ? size->longest_s - size->shortest_s : NAN),
		pts_cell_text(speedup.text),
		pts_cell_real(100 * size->efficiency),
		pts_cell_real(100 * size->serial_fraction),
		pts_cell_real(size->parts[PTS_PART_COMPUTE]),
		pts_cell_real(size->parts[PTS_PART_MPI]),
		pts_cell_real(size->parts[PTS_PART_OFF_CPU]),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int show_sizes(const struct pts_request *request, const struct pts_scaling *scaling,
		      bool has_repeats, struct pts_err *err)
{
	const bool is_wide = request->width >= (has_repeats ? 90 : 75);
	const struct pts_field fields[] = {
		{ NULL, "ranks", PTS_STYLE_COUNT },
		{ NULL, has_repeats ? "runs" : NULL, PTS_STYLE_COUNT },
		{ NULL, "seconds", PTS_STYLE_SECONDS },
		{ NULL, has_repeats ? "range" : NULL, PTS_STYLE_SECONDS },
		{ NULL, "speedup", PTS_STYLE_COUNT },
		{ NULL, "% efficiency", PTS_STYLE_PERCENT },
		{ NULL, "% serial", PTS_STYLE_PERCENT },
		{ NULL, is_wide ? "compute" : NULL, PTS_STYLE_SECONDS },
		{ NULL, is_wide ? "MPI" : NULL, PTS_STYLE_SECONDS },
		{ NULL, is_wide ? "off CPU" : NULL, PTS_STYLE_SECONDS },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = pts_sheet_open(request->out, PTS_FORMAT_TEXT, request->width, fields,
				PTS_COUNT(fields), &sheet, err);

	PTS_EACH(size, &scaling->sizes)
		rc = rc ?: add_size_text(sheet, size, err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static int add_loss_text(struct pts_sheet *sheet, const struct pts_loss *loss, struct pts_err *err)
{
	const struct pts_figure lost = pts_compare_signed(loss->lost_s, loss->is_within_error);
	const struct pts_label label = pts_compare_label(loss->item);
	const struct pts_cell cells[] = {
		pts_cell_text(lost.text),     pts_cell_real(loss->base_s),
		pts_cell_real(loss->ideal_s), pts_cell_real(loss->seconds),
		pts_cell_text(label.text),
	};

	return pts_sheet_add(sheet, cells, err);
}

static int show_losses(const struct pts_request *request, const struct pts_scaling *scaling,
		       struct pts_err *err)
{
	const struct pts_size *last = largest(scaling);
	const struct pts_figure first_title = PTS_FIGURE("on %d", scaling->sizes.items[0].ranks);
	const struct pts_figure last_title = PTS_FIGURE("on %d", last->ranks);
	const struct pts_field fields[] = {
		{ NULL, "lost", PTS_STYLE_SECONDS },
		{ NULL, first_title.text, PTS_STYLE_SECONDS },
		{ NULL, "ideal", PTS_STYLE_SECONDS },
		{ NULL, last_title.text, PTS_STYLE_SECONDS },
		{ NULL, "what does not scale", PTS_STYLE_NAME },
	};
	const double least = request->limit ? LEAST_SHARE * last->parts[PTS_PART_WALL] : 0;
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	long count = 0;
	int rc = pts_sheet_open(request->out, PTS_FORMAT_TEXT, request->width, fields,
				PTS_COUNT(fields), &sheet, err);

	pts_prose_gap(request);
	PTS_EACH(loss, &scaling->losses)
		if (!rc && loss->lost_s > least && count++ < pts_compare_limit(request))
			rc = add_loss_text(sheet, loss, err);
	if (rc || !count) {
		pts_prose(request, "", "No function or MPI site is known to lose %g%% of the run.",
			  100 * LEAST_SHARE);
		return rc;
	}
	rc = pts_sheet_finish(sheet, err);
	pts_prose_omitted(request, pts_compare_limit(request), count, "that lose time");
	pts_prose_gap(request);
	pts_prose(
		request, "",
		"Seconds: of a function on the rank with most of it, of an MPI site on the mean "
		"rank. A late function and the wait for it are both listed. ~ marks a loss within "
		"the sampling error.");
	return rc;
}

static void say_kind(const struct pts_request *request, const struct pts_scaling *scaling,
		     bool was_told)
{
	const bool is_weak = scaling->kind == PTS_SCALING_WEAK;
	const int fewest = scaling->sizes.items[0].ranks;

	pts_prose(request, "", "%s, against %d rank%s.",
		  is_weak ? "Weak scaling, with Gustafson's serial fraction"
			  : "Strong scaling, with Karp and Flatt's serial fraction",
		  fewest, pts_plural(fewest));
	if (!was_told)
		pts_prose(
			request, "",
			"Taken as %s because %.4g times the ranks did %.2f times the computation. "
			"If %s, give %s.",
			kind_name(scaling), (double)largest(scaling)->ranks / fewest,
			scaling->work_growth,
			is_weak ? "the problem stayed the same" : "the problem grew with them",
			is_weak ? "--strong" : "--weak");
	pts_prose_gap(request);
}

int pts_view_scale(const struct pts_request *request, const struct pts_digest *runs, size_t count,
		   const struct pts_scaling *scaling, bool was_told, struct pts_err *err)
{
	const bool is_text = request->format == PTS_FORMAT_TEXT;

	if (is_text || !was_told)
		say_kind(request, scaling, was_told);

	const int rc = !is_text ? write_data(request, scaling, err) :
		show_sizes(request, scaling, count > scaling->sizes.count, err) ?: show_losses(request, scaling, err);

	if (!rc)
		pts_compare_caveats(request, runs, count);
	return rc;
}
