#include "reports/output.h"
#include "top/overview.h"
#include "top/session.h"

#define OUTLYING_ROWS 10

static int print_part(const struct pts_top_session *session, enum pts_top_table table, FILE *out,
		      struct pts_err *err)
{
	const struct pts_top_picture *picture = &session->picture;
	struct pts_top_listing listing = { table, -1 };
	size_t rows = table == PTS_TOP_RANKS ? picture->ranks.count : picture->nodes.count;

	if (!rows)
		return 0;
	if (table == PTS_TOP_RANKS)
		listing = session->listing;
	listing.limit = rows > PTS_TOP_FEW_ROWS ? OUTLYING_ROWS : rows;
	fputc('\n', out);
	if (listing.limit < rows)
		fprintf(out, "%d of %s %s%s; --table %s lists all:\n", OUTLYING_ROWS,
			pts_figure_count((double)rows).text, pts_top_table_names[table],
			listing.column < 0 ? ", farthest from the median of compute" : "",
			pts_top_table_names[table]);
	return pts_top_list(picture, &listing, out, PTS_FORMAT_TEXT, pts_output_width(out), err);
}

static int print_json(const struct pts_top_session *session, FILE *out, struct pts_err *err)
{
	const struct pts_top_picture *picture = &session->picture;
	int rc = 0;

	fprintf(out, "{\"job_s\": %s, \"ranks_without_status\": %zu",
		isnan(picture->job_s) ? "null" : PTS_FIGURE("%.1f", picture->job_s).text,
		picture->unheard);
	for (int table = 0; !rc && table < PTS_TOP_TABLES; table++) {
		const struct pts_top_listing usual = { table, -1, .limit = SIZE_MAX };

		fprintf(out, ",\n\"%s\": ", pts_top_table_names[table]);
		rc = pts_top_list(picture, table == PTS_TOP_RANKS ? &session->listing : &usual, out,
				  PTS_FORMAT_JSON, 0, err);
	}
	fputs("}\n", out);
	return rc;
}

int pts_top_once(const struct pts_top_session *session, FILE *out, enum pts_format format,
		 struct pts_err *err)
{
	int width = pts_output_width(out), rc;

	if (session->has_chosen_table || format == PTS_FORMAT_CSV)
		return pts_top_list(&session->picture, &session->listing, out, format,
				    isatty(fileno(out)) ? width : 0, err);
	if (format == PTS_FORMAT_JSON) {
		rc = print_json(session, out, err);
	} else {
		pts_top_overview(&session->picture, out, width);
		rc = print_part(session, PTS_TOP_RANKS, out, err)
			     ?: print_part(session, PTS_TOP_NODES, out, err);
	}
	return rc ?: pts_stream_flush(out, err);
}
