#include "reports/html/tracks.h"

#include "base/formula.h"
#include "merge/reduce_kernel.h"

/* Three digits or so. The zeros that follow them take no room in the file. */
#define KEPT_BITS 11

struct name {
	char metric[128], instance[PTS_INSTANCE_SIZE];
};

struct counting {
	struct pts_tracks *tracks;
	const struct pts_node *node;
	const struct pts_rank *rank;
	double scale;
	struct pts_track *events[PTS_MAX_COUNTERS];
};

struct pts_track *pts_tracks_obtain(struct pts_tracks *tracks, const char *metric,
				    const char *instance, const char *unit,
				    struct pts_span measured)
{
	struct name name = { 0 };
	bool is_new;

	snprintf(name.metric, sizeof(name.metric), "%s", metric);
	snprintf(name.instance, sizeof(name.instance), "%s", instance);
	struct pts_track *track =
		pts_table_obtain(&tracks->by_name, &name, sizeof(name),
				 sizeof(*track) + tracks->axis.bins * sizeof(double), &is_new);

	if (!track)
		return NULL;
	if (is_new)
		*track = (struct pts_track){ unit, 0, measured };
	track->measured.from = pts_min(track->measured.from, measured.from);
	track->measured.to = pts_max(track->measured.to, measured.to);
	return track;
}

static struct pts_span bin_span(const struct pts_time_axis *axis, size_t bin)
{
	const int64_t from = axis->span.from + (int64_t)bin * axis->bin_ns;

	return (struct pts_span){ from, pts_min(from + axis->bin_ns, axis->span.to) };
}

void pts_track_add(struct pts_track *track, const struct pts_time_axis *axis,
		   const struct pts_reading *reading)
{
	if (!axis->bins)
		return;
	for (size_t bin = pts_max(reading->span.from - axis->span.from, 0) / axis->bin_ns;
	     bin < axis->bins && bin_span(axis, bin).from <= reading->span.to; bin++)
		track->sums[bin] += pts_reading_within(reading, bin_span(axis, bin));
}

static int on_counter(void *context, const void *data, struct pts_err *err)
{
	struct counting *counting = context;
	const struct pts_counter_row *row = data;

	if (row->index < 0 || row->index >= PTS_MAX_COUNTERS || counting->events[row->index])
		return 0;
	counting->events[row->index] = pts_tracks_obtain(counting->tracks, row->name.data, "", NULL,
							 counting->tracks->axis.span);
	return counting->events[row->index] ? 0 : pts_fail_memory(err);
}

static int on_counted(void *context, const void *data, struct pts_err *err)
{
	const struct counting *counting = context;
	const struct pts_counted_row *row = data;
	struct pts_reading reading = { .span = pts_node_span_until(counting->node, row->time,
								   row->duration_ns) };

	(void)err;
	if (counting->rank &&
	    !pts_rank_has(counting->rank,
			  (struct pts_span){ counting->rank->start_ns, counting->rank->end_ns },
			  reading.span.to))
		return 0;
	for (size_t i = 0; i < PTS_MAX_COUNTERS; i++) {
		if (!counting->events[i] || !(row->known >> i & 1))
			continue;
		reading.value = counting->scale * (double)row->values[i];
		counting->events[i]->unit = "counted";
		pts_track_add(counting->events[i], &counting->tracks->axis, &reading);
	}
	return 0;
}

int pts_tracks_count(struct pts_tracks *tracks, const struct pts_node *node,
		     const struct pts_rank *rank, double scale, struct pts_err *err)
{
	struct counting counting = { tracks, node, rank, scale };
	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_COUNTER, 0), on_counter, &counting,
			   err);

	if (rc)
		return rc;
	if (rank)
		return pts_visit_rank(rank, PTS_KIND_COUNTED, on_counted, &counting, err);
	return pts_visit(node->log, pts_stream_of(PTS_KIND_COUNTED, 0), on_counted, &counting, err);
}

static double work_out(const struct pts_tracks *tracks, const char *formula, size_t bin)
{
	const struct pts_span span = bin_span(&tracks->axis, bin);
	const double seconds = pts_seconds(span.to - span.from);
	struct pts_variable room[PTS_MAX_COUNTERS + 1] = { { "seconds", seconds } };
	struct pts_variables variables = { room, 1 };
	struct pts_result result;
	struct pts_err ignored;

	PTS_TABLE_EACH(struct pts_track, track, &tracks->by_name) {
		const struct name *name = pts_table_key(track);

		if (track->unit && !strcmp(track->unit, "counted") &&
		    variables.count < PTS_COUNT(room))
			room[variables.count++] =
				(struct pts_variable){ name->metric, track->sums[bin] };
	}
	if (pts_formula_evaluate(formula, variables, &result, &ignored))
		return NAN;
	return result.value * seconds;
}

static int on_formula(void *context, const void *data, struct pts_err *err)
{
	struct pts_tracks *tracks = context;
	const struct pts_formula_row *row = data;
	/* The instance keeps it apart from an event of the same name. */
	struct pts_track *track =
		pts_tracks_obtain(tracks, row->metric.data, "formula", NULL, tracks->axis.span);

	for (size_t bin = 0; track && bin < tracks->axis.bins; bin++) {
		track->sums[bin] = work_out(tracks, row->formula.data, bin);
		if (isfinite(track->sums[bin]))
			track->unit = "formula";
	}
	return track ? 0 : pts_fail_memory(err);
}

int pts_tracks_work_out(struct pts_tracks *tracks, const struct pts_node *node, struct pts_err *err)
{
	return pts_visit(node->log, pts_stream_of(PTS_KIND_FORMULA, 0), on_formula, tracks, err);
}

struct pts_track_blocks pts_track_blocks_create(const char *tracks, const char *points,
						size_t budget)
{
	return (struct pts_track_blocks){
		pts_block_create(tracks, budget / 4,
				 "owner metric instance unit capacity step_s steps first"),
		pts_block_create(points, budget, "value"),
	};
}

static double rounded(double value)
{
	int exponent;
	double fraction = frexp(value, &exponent);

	return ldexp(round(fraction * (1 << KEPT_BITS)), exponent - KEPT_BITS);
}

static bool is_all_zero(const struct pts_track *track, const struct pts_time_axis *axis)
{
	for (size_t bin = 0; bin < axis->bins; bin++)
		if (track->sums[bin] != 0)
			return false;
	return true;
}

static void add_points(struct pts_track_blocks *blocks, const struct pts_track *track,
		       const struct pts_time_axis *axis)
{
	for (size_t bin = 0; bin < axis->bins; bin++) {
		const int64_t ns = pts_span_overlap(bin_span(axis, bin), track->measured);

		PTS_BLOCK_ADD(
			blocks->points,
			pts_cell_real(ns ? rounded(track->sums[bin] / pts_seconds(ns)) : NAN));
	}
	blocks->point_count += axis->bins;
}

void pts_track_blocks_add(struct pts_track_blocks *blocks, const struct pts_tracks *tracks)
{
	const struct pts_time_axis *axis = &tracks->axis;

	PTS_TABLE_EACH(struct pts_track, track, &tracks->by_name) {
		const struct name *name = pts_table_key(track);
		const bool is_zero = is_all_zero(track, axis);

		if (!track->unit || !pts_span_overlap(track->measured, axis->span))
			continue;
		PTS_BLOCK_ADD(blocks->tracks, tracks->owner, pts_cell_text(name->metric),
			      pts_cell_text(name->instance), pts_cell_text(track->unit),
			      pts_cell_real(track->capacity > 0 ? track->capacity : NAN),
			      pts_cell_real(pts_seconds(axis->bin_ns)),
			      pts_cell_integer(axis->bins),
			      is_zero ? pts_cell_null() : pts_cell_integer(blocks->point_count));
		if (!is_zero)
			add_points(blocks, track, axis);
	}
}

int pts_track_blocks_finish(struct pts_track_blocks *blocks, struct pts_document *document,
			    struct pts_err *err)
{
	PTS_AUTO(block) struct pts_block *tracks = PTS_MOVE(blocks->tracks);
	PTS_AUTO(block) struct pts_block *points = PTS_MOVE(blocks->points);

	return pts_block_write(tracks, document, err) ?: pts_block_write(points, document, err);
}
