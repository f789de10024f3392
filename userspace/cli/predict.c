#include <limits.h>

#include "base/quantity.h"
#include "cli/report_status.h"
#include "cli/selection.h"
#include "reports/output.h"
#include "reports/prose.h"
#include "reports/text/prediction.h"

enum {
	OPTION_MACHINE = 256,
	OPTION_RANKS_PER_NODE,
	OPTION_RECORDED_ON,
	OPTION_IDEAL_NETWORK,
	OPTION_LATENCY,
	OPTION_BANDWIDTH,
	OPTION_BALANCE,
	OPTION_FASTER,
	OPTION_REGION,
	OPTION_FORMAT
};

static const struct argp_option options[] = {
	{ "machine", OPTION_MACHINE, "FILE", 0, "Replay on the machine that FILE describes" },
	{ "ranks-per-node", OPTION_RANKS_PER_NODE, "N", 0,
	  "Place so many on each of its nodes; by default, as it was calibrated" },
	{ "recorded-on", OPTION_RECORDED_ON, "FILE", 0,
	  "The recording's own machine, so that compute speed is scaled too" },
	{ "re", 0, NULL, OPTION_ALIAS | OPTION_HIDDEN },
	{ "ideal-network", OPTION_IDEAL_NETWORK, NULL, 0, "What if messages took no time" },
	{ "latency", OPTION_LATENCY, "TIME", 0, "What if the latency were TIME, like 1.5us" },
	{ "bandwidth", OPTION_BANDWIDTH, "RATE", 0, "What if links carried RATE, like 10Gbit/s" },
	{ "balance", OPTION_BALANCE, NULL, 0, "What if all ranks computed equally long" },
	{ "faster", OPTION_FASTER, "FUNCTION=N", 0,
	  "What if FUNCTION, with its callees, ran N times as fast; may be repeated" },
	PTS_REGION_OPTION(OPTION_REGION),
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default) or json" },
	{ 0 },
};

struct settings {
	struct pts_request request;
	struct pts_question question;
};

/* The last "=" divides them, as a C++ operator's name may hold one. */
static int take_speedup(struct pts_question *question, const char *value, struct pts_err *err)
{
	static const struct pts_amounts factors = { 0.001, 1e9, "x", "a factor" };
	const char *divide = strrchr(value, '=');

	if (!divide || divide == value)
		return pts_fail(err, -EINVAL,
				"--faster cannot be \"%s\"; give a function and a factor, like "
				"solve=2",
				value);
	struct pts_speedup *speedup = PTS_PUSH(&question->speedups);

	if (speedup)
		speedup->wanted = strndup(value, (size_t)(divide - value));
	if (!speedup || !speedup->wanted)
		return pts_fail_memory(err);
	return pts_options_amount("the N of --faster", divide + 1, &factors, &speedup->factor, err);
}

static int take_quantity(const char *option, const char *value, enum pts_quantity kind, double *out,
			 struct pts_err *err)
{
	int rc = pts_quantity_parse(value, kind, out, err);

	return rc ? pts_wrap(err, rc, "%s", option) : 0;
}

static int take_format(struct pts_request *request, const char *value, struct pts_err *err)
{
	static const char *const names[] = { "text", "json", NULL };
	int index = pts_options_choice("--format", value, names, err);

	request->format = index == 1 ? PTS_FORMAT_JSON : PTS_FORMAT_TEXT;
	return index < 0 ? index : 0;
}

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct settings *settings = context;
	struct pts_question *question = &settings->question;
	long count = 0;
	int rc;

	switch (key) {
	case OPTION_MACHINE:
		question->machine_file = value;
		return 0;
	case OPTION_RECORDED_ON:
		question->recorded_on_file = value;
		return 0;
	case OPTION_RANKS_PER_NODE:
		rc = pts_options_integer("--ranks-per-node", value, 1, INT_MAX, &count, err);
		question->ranks_per_node = (int)count;
		return rc;
	case OPTION_IDEAL_NETWORK:
		question->has_ideal_network = true;
		return 0;
	case OPTION_LATENCY:
		return take_quantity("--latency", value, PTS_QUANTITY_TIME, &question->latency,
				     err);
	case OPTION_BANDWIDTH:
		return take_quantity("--bandwidth", value, PTS_QUANTITY_BANDWIDTH,
				     &question->bandwidth, err);
	case OPTION_BALANCE:
		question->balances = true;
		return 0;
	case OPTION_FASTER:
		return take_speedup(question, value, err);
	case OPTION_REGION:
		settings->request.window.region = value;
		return 0;
	case OPTION_FORMAT:
		return take_format(&settings->request, value, err);
	default:
		if (settings->request.dir)
			return pts_fail(err, -EINVAL,
					"unexpected \"%s\"; give one recording, and a machine with "
					"--machine",
					value);
		settings->request.dir = value;
		return 0;
	}
}

static const struct pts_syntax syntax = {
	"ptsample predict",
	options,
	"DIR",
	"Replay the run in DIR on another machine, or with something changed.\v"
	"The options combine. With none, it shows the usual what-ifs. ptsample calibrate writes a "
	"machine's FILE. For example:\n\n"
	"  ptsample predict DIR --machine cluster.ini\n"
	"  ptsample predict DIR --balance --faster solve=2",
	take,
};

static int check(const struct settings *settings, struct pts_err *err)
{
	const struct pts_question *question = &settings->question;

	if (!settings->request.dir)
		return pts_fail(err, -EINVAL,
				"predict needs a recording; run ptsample predict DIR");
	if (!question->machine_file && (question->ranks_per_node || question->recorded_on_file))
		return pts_fail(err, -EINVAL,
				"%s needs a machine to replay on; add --machine FILE, from "
				"ptsample calibrate",
				question->ranks_per_node ? "--ranks-per-node" : "--recorded-on");
	if (question->has_ideal_network &&
	    (!isnan(question->latency) || !isnan(question->bandwidth)))
		return pts_fail(err, -EINVAL,
				"an ideal network has no latency or bandwidth to set; leave out "
				"--ideal-network, or these");
	return 0;
}

static int predict(struct settings *settings, struct pts_err *err)
{
	struct pts_request *request = &settings->request;
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	PTS_AUTO(prediction) struct pts_prediction prediction = { 0 };
	int status = pts_selection_open_region(request->dir, request->window.region, &profile, err);

	if (status)
		return status;
	request->profile = profile;
	request->width = pts_output_width(request->out);

	int rc = pts_predict(profile, &settings->question, &prediction, err);

	if (rc)
		return rc == -EINVAL ? PTS_EXIT_USAGE : PTS_EXIT_FAILURE;
	pts_prose_region(request);
	rc = pts_prediction_show(request, &prediction, err);
	rc = rc ?: pts_prose_notes(request, "Note: ", PTS_USUAL_NOTES, err);
	return pts_status_of_writing(rc ?: pts_stream_flush(request->out, err), err);
}

int pts_command_predict(int argc, char **argv, struct pts_err *err)
{
	struct settings settings = {
		.request = { .out = stdout, .remarks = stderr },
		.question = { .latency = NAN, .bandwidth = NAN },
	};
	int rc = pts_options_parse(&syntax, argc, argv, &settings, err) ?: check(&settings, err);
	int status = rc ? pts_status_of_parsing(rc) : predict(&settings, err);

	PTS_EACH(speedup, &settings.question.speedups)
		free(speedup->wanted);
	free(settings.question.speedups.items);
	return status;
}
