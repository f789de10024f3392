#include "reports/metric.h"

#include <ctype.h>
#include <math.h>

#include "base/cleanup.h"
#include "reports/cell.h"

#define BLANKS " \t"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

int pts_own_metrics_add(struct pts_own_metrics *metrics, const char *option, struct pts_err *err)
{
	const char *name = option + strspn(option, BLANKS), *equals = strchr(option, '=');
	size_t length = strspn(name, NAME_LETTERS);

	if (!equals)
		return pts_fail(err, -EINVAL,
				"--metric \"%.80s\" has no =; write it as 'name=expression'",
				option);
	if (!isalpha((unsigned char)*name) || length > PTS_MAX_METRIC_NAME ||
	    name + length + strspn(name + length, BLANKS) != equals)
		return pts_fail(
			err, -EINVAL,
			"--metric \"%.80s\" has a wrong name; begin with a letter, and use up "
			"to %d letters, digits and _",
			option, PTS_MAX_METRIC_NAME);
	if (metrics->count == PTS_MAX_OWN_METRICS)
		return pts_fail(err, -EINVAL, "too many --metric; give at most %d",
				PTS_MAX_OWN_METRICS);

	struct pts_own_metric *metric = &metrics->items[metrics->count++];

	snprintf(metric->name, sizeof(metric->name), "%.*s", (int)length, name);
	metric->formula = equals + 1;
	return 0;
}

static bool is_taken(const char *name, struct pts_variables variables)
{
	for (size_t i = 0; i < variables.count; i++)
		if (!strcasecmp(name, variables.items[i].name))
			return true;
	return false;
}

static void append_names(struct pts_variables variables, struct pts_err *err)
{
	for (size_t i = 0; i < variables.count; i++) {
		size_t used = strlen(err->text);

		snprintf(err->text + used, sizeof(err->text) - used, "%s%s",
			 i ? ", " : "; here it can use ", variables.items[i].name);
	}
}

static int evaluate(const struct pts_own_metric *metric, struct pts_variables variables,
		    struct pts_result *result, struct pts_err *err)
{
	if (is_taken(metric->name, variables))
		return pts_fail(err, -EINVAL, "--metric %s: that name is taken; choose another",
				metric->name);
	int rc = pts_formula_evaluate(metric->formula, variables, result, err);

	if (!rc)
		return 0;
	if (strstr(err->text, "unknown name"))
		append_names(variables, err);
	return pts_wrap(err, rc, "--metric %s", metric->name);
}

int pts_own_metrics_evaluate(const struct pts_own_metrics *metrics, struct pts_variables variables,
			     struct pts_result *results, struct pts_err *err)
{
	size_t count = variables.count;
	PTS_AUTO(memory)
	struct pts_variable *all = calloc(count + metrics->count + 1, sizeof(*all));

	if (!all)
		return pts_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		all[i] = variables.items[i];
	for (size_t i = 0; i < metrics->count; i++) {
		int rc = evaluate(&metrics->items[i], (struct pts_variables){ all, count },
				  &results[i], err);

		if (rc)
			return rc;
		all[count++] = (struct pts_variable){ metrics->items[i].name, results[i].value,
						      results[i].is_estimate };
	}
	return 0;
}

struct pts_figure pts_own_metric_figure(struct pts_result result)
{
	const char *mark = result.is_estimate ? "~" : "";
	double size = fabs(result.value);
	struct pts_figure figure;

	if (!isfinite(result.value))
		return pts_figure_of(PTS_STYLE_COUNT, NAN);
	if (size >= 1000 && size < 1e12)
		snprintf(figure.text, sizeof(figure.text), "%s%s%.20s", mark,
			 result.value < 0 ? "-" : "", pts_figure_of(PTS_STYLE_COUNT, size).text);
	else
		snprintf(figure.text, sizeof(figure.text), "%s%.4g", mark, result.value + 0.0);
	return figure;
}
