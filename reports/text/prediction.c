#include "reports/text/prediction.h"

#include <jansson.h>

#include "reports/prose.h"

#define USUAL_SUPERSTEPS 8
#define TRUSTED_ERROR 0.03

static json_t *number(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

/* Accepts NULL. */
static json_t *text(const char *bytes)
{
	struct pts_cell cell = pts_cell_text(bytes);
	PTS_AUTO(memory) char *valid = bytes ? pts_cell_string(&cell) : NULL;

	return valid ? json_string(valid) : json_null();
}

static double communication_s(const struct pts_outcome *outcome)
{
	return fmax(outcome->seconds - outcome->compute_s, 0);
}

static json_t *json_of(const struct pts_prediction *prediction)
{
	const struct pts_outcome *predicted = &prediction->predicted;
	json_t *assumptions = json_array(), *supersteps = json_array(), *what_ifs = json_array();

	PTS_EACH(sentence, &prediction->assumptions)
		json_array_append_new(assumptions, text(*sentence));
	PTS_EACH(row, &prediction->supersteps)
		json_array_append_new(supersteps,
				      json_pack("{si so so so so so so so}", "step", row->step,
						"function", text(row->function), "site",
						text(row->site), "repeats", number(row->repeats),
						"replayed_s", number(row->recorded_s),
						"predicted_s", number(row->seconds), "compute_s",
						number(row->compute_s), "communication_s",
						number(row->seconds - row->compute_s)));
	PTS_EACH(row, &prediction->what_ifs)
		json_array_append_new(
			what_ifs, json_pack("{so so so so}", "scenario", text(row->scenario),
					    "function", text(row->function), "predicted_s",
					    number(row->seconds), "gain_s", number(row->gain_s)));
	return json_pack(
		"{so so so so so so so sb so so so}", "predicted_s", number(predicted->seconds),
		"compute_s", number(predicted->compute_s), "communication_s",
		number(communication_s(predicted)), "measured_s", number(predicted->measured_s),
		"replayed_s", number(prediction->recorded.seconds), "gain_s",
		number(prediction->recorded.seconds - predicted->seconds), "replay_error_pct",
		number(100 * prediction->own_error), "scaled", predicted->is_scaled, "assumptions",
		assumptions, "supersteps", supersteps, "what_ifs", what_ifs);
}

static int show_json(const struct pts_request *request, const struct pts_prediction *prediction,
		     struct pts_err *err)
{
	json_auto_t *object = json_of(prediction);

	if (!object)
		return pts_fail_memory(err);
	json_dumpf(object, request->out,
		   JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	fputc('\n', request->out);
	return 0;
}

static void show_headline(const struct pts_request *request,
			  const struct pts_prediction *prediction)
{
	double seconds = prediction->predicted.seconds, before = prediction->recorded.seconds;

	if (!prediction->is_changed)
		pts_prose(request, "", "Replayed on its own machine, the run takes %s.",
			  pts_figure_duration(seconds).text);
	else if (seconds > 2 * before)
		pts_prose(request, "", "Predicted run time: %s, %.1f times as long as it is now.",
			  pts_figure_duration(seconds).text, seconds / before);
	else
		pts_prose(request, "", "Predicted run time: %s, %.1f%% %s than it is now.",
			  pts_figure_duration(seconds).text, 100 * fabs(seconds / before - 1),
			  seconds > before ? "longer" : "shorter");
}

static int add_outcome(struct pts_sheet *sheet, const char *name, const struct pts_outcome *outcome,
		       struct pts_err *err)
{
	const struct pts_cell cells[] = { pts_cell_text(name), pts_cell_real(outcome->seconds),
					  pts_cell_real(outcome->compute_s),
					  pts_cell_real(communication_s(outcome)) };

	return pts_sheet_add(sheet, cells, err);
}

#define OPEN_SHEET(request, fields, sheet, err)                                                    \
	(pts_prose_gap(request), pts_sheet_open((request)->out, PTS_FORMAT_TEXT, (request)->width, \
						fields, PTS_COUNT(fields), sheet, err))

static int show_totals(const struct pts_request *request, const struct pts_prediction *prediction,
		       struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "Mean of ranks", PTS_STYLE_NAME },
		{ NULL, "run time", PTS_STYLE_DURATION },
		{ NULL, "computation", PTS_STYLE_DURATION },
		{ NULL, "MPI and waiting", PTS_STYLE_DURATION },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = OPEN_SHEET(request, fields, &sheet, err);

	rc = rc ?: add_outcome(sheet, "Now", &prediction->recorded, err);
	if (prediction->is_changed)
		rc = rc ?: add_outcome(sheet, "Predicted", &prediction->predicted, err);
	return rc ?: pts_sheet_finish(sheet, err);
}

static const char *wording_of(const char *scenario)
{
	static const char *const wordings[][2] = {
		{ "ideal-network", "An ideal network (--ideal-network)" },
		{ "balance", "Perfect balance (--balance)" },
		{ "serial", "Serial work spread over all ranks" },
		{ "cpu-contention", "No wait for a CPU" },
		{ "io", "No wait for a disk" },
		{ "page-faults", "No page faults" },
		{ "memory-pressure", "No shortage of memory" },
		{ "network-loss", "No lost packets" },
		{ "network-bandwidth", "Unlimited bandwidth" },
		{ "small-messages", "Small messages at no cost" },
	};

	for (size_t i = 0; i < PTS_COUNT(wordings); i++)
		if (!strcmp(wordings[i][0], scenario))
			return wordings[i][1];
	return scenario;
}

static int show_what_ifs(const struct pts_request *request, const struct pts_prediction *prediction,
			 struct pts_err *err)
{
	static const struct pts_field fields[] = {
		{ NULL, "What if", PTS_STYLE_NAME },
		{ NULL, "run time", PTS_STYLE_DURATION },
		{ NULL, "gain %", PTS_STYLE_PERCENT },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = OPEN_SHEET(request, fields, &sheet, err);

	PTS_EACH(row, &prediction->what_ifs) {
		char faster[512];

		snprintf(faster, sizeof(faster), "%s twice as fast (--faster)",
			 row->function ?: "");

		const struct pts_cell cells[] = {
			pts_cell_text(row->function ? faster : wording_of(row->scenario)),
			pts_cell_real(row->seconds),
			pts_cell_real(100 * row->gain_s / prediction->recorded.seconds),
		};

		rc = rc ?: pts_sheet_add(sheet, cells, err);
	}
	return rc ?: pts_sheet_finish(sheet, err);
}

static bool is_among_longest(const struct pts_prediction *prediction,
			     const struct pts_predicted_superstep *row)
{
	int longer = 0;

	PTS_EACH(other, &prediction->supersteps)
		longer += other->seconds > row->seconds ||
			  (other->seconds == row->seconds && other < row);
	return longer < USUAL_SUPERSTEPS && row->seconds > 0;
}

static int show_supersteps(const struct pts_request *request,
			   const struct pts_prediction *prediction, struct pts_err *err)
{
	const struct pts_field fields[] = {
		{ NULL, "Step", PTS_STYLE_PLAIN },
		{ NULL, "ends at", PTS_STYLE_NAME },
		{ NULL, "repeats", PTS_STYLE_COUNT },
		{ NULL, "now", PTS_STYLE_DURATION },
		{ NULL, prediction->is_changed ? "predicted" : NULL, PTS_STYLE_DURATION },
		{ NULL, "computation", PTS_STYLE_DURATION },
		{ NULL, "communication", PTS_STYLE_DURATION },
	};
	PTS_AUTO(sheet) struct pts_sheet *sheet = NULL;
	int rc = OPEN_SHEET(request, fields, &sheet, err);

	PTS_EACH(row, &prediction->supersteps) {
		const struct pts_cell cells[] = {
			pts_cell_integer(row->step),
			pts_cell_text(row->site),
			pts_cell_real(row->repeats),
			pts_cell_real(row->recorded_s),
			pts_cell_real(row->seconds),
			pts_cell_real(row->compute_s),
			pts_cell_real(row->seconds - row->compute_s),
		};

		if (is_among_longest(prediction, row))
			rc = rc ?: pts_sheet_add(sheet, cells, err);
	}
	rc = rc ?: pts_sheet_finish(sheet, err);
	if (prediction->supersteps.count > USUAL_SUPERSTEPS)
		pts_prose(request, "", "These are the longest %d of %zu supersteps; JSON has all.",
			  USUAL_SUPERSTEPS, prediction->supersteps.count);
	return rc;
}

static void show_grounds(const struct pts_request *request, const struct pts_prediction *prediction)
{
	const char *label = "Assumed   ";

	pts_prose_gap(request);
	pts_prose(request, "Error     ",
		  "%+.1f%% in replaying the run on its own machine, against the measured %s.%s",
		  100 * prediction->own_error,
		  pts_figure_duration(prediction->recorded.measured_s).text,
		  fabs(prediction->own_error) > TRUSTED_ERROR
			  ? " The model fits this run badly, so trust these figures less."
			  : "");
	pts_prose(request, label, "The run is not profiled: ptsample's own cost is taken out.");
	PTS_EACH(sentence, &prediction->assumptions)
		pts_prose(request, "          ", "%s", *sentence);
}

int pts_prediction_show(const struct pts_request *request, const struct pts_prediction *prediction,
			struct pts_err *err)
{
	if (request->format == PTS_FORMAT_JSON)
		return show_json(request, prediction, err);
	show_headline(request, prediction);

	int rc = show_totals(request, prediction, err);

	if (!prediction->is_changed)
		rc = rc ?: show_what_ifs(request, prediction, err);
	rc = rc ?: show_supersteps(request, prediction, err);
	if (!rc)
		show_grounds(request, prediction);
	return rc;
}
