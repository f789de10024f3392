/* Each series is a metric of one member. A counter is given as its total since the export began. */
#include "reports/export/otf2/archive.h"
#include "reports/export/series.h"

static OTF2_MetricRef metric_of(struct pts_otf2 *otf2, const struct pts_export_series *series)
{
	bool is_new;
	OTF2_MetricRef *id = pts_export_obtain(otf2->export, &otf2->metrics, series->name,
					       strlen(series->name), sizeof(*id), &is_new);

	if (!id || !is_new)
		return id ? *id : OTF2_UNDEFINED_METRIC;
	*id = pts_table_count(&otf2->metrics) - 1;
	OTF2_GlobalDefWriter_WriteMetricMember(
		otf2->definitions, *id, pts_otf2_string(otf2, series->name),
		pts_otf2_string(otf2, series->meaning), OTF2_METRIC_TYPE_OTHER,
		series->is_level ? OTF2_METRIC_ABSOLUTE_NEXT : OTF2_METRIC_ACCUMULATED_START,
		OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, pts_otf2_string(otf2, series->unit));
	OTF2_GlobalDefWriter_WriteMetricClass(otf2->definitions, *id, 1, id,
					      OTF2_METRIC_ASYNCHRONOUS,
					      OTF2_RECORDER_KIND_ABSTRACT);
	return *id;
}

static void on_point(void *context, const struct pts_export_series *series, struct pts_span span,
		     double value)
{
	struct pts_otf2 *otf2 = context;
	struct pts_otf2_location *location =
		pts_otf2_location(otf2, series->node, series->rank, 0,
				  series->is_own       ? PTS_OTF2_USER_COUNTERS
				  : series->is_counted ? PTS_OTF2_COUNTERS
						       : PTS_OTF2_STATISTICS);
	const OTF2_Type type = OTF2_TYPE_DOUBLE;
	const OTF2_MetricValue shown = { .floating_point =
						 series->is_level ? value : series->total };

	if (location)
		OTF2_EvtWriter_Metric(location->events, NULL,
				      pts_otf2_time(otf2, location, span.to),
				      metric_of(otf2, series), 1, &type, &shown);
}

static void end_node(void *otf2)
{
	pts_otf2_close_locations(otf2);
}

void pts_otf2_write_metrics(struct pts_otf2 *otf2)
{
	const struct pts_series_visitor visitor = { on_point, NULL, end_node, otf2 };

	pts_export_series(otf2->export, &visitor);
}
