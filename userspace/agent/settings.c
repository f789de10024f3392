#include "agent/settings.h"

#include <inttypes.h>
#include <stdlib.h>

/* The fields that travel in PTS_ENV_OPTIONS, as ",NAME=VALUE" each. */
#define PASSED_NUMBERS(X)                                                                          \
	X(sampler)                                                                                 \
	X(trace)                                                                                   \
	X(stats_rate_hz)                                                                           \
	X(rate_hz)                                                                                 \
	X(budget_ppm)                                                                              \
	X(attaches)                                                                                \
	X(launched)                                                                                \
	X(delay_ns)                                                                                \
	X(duration_ns)                                                                             \
	X(pace.start)                                                                              \
	X(pace.thin_after_ns)

const char *const pts_sampler_names[] = { "auto", "ebpf", "perf", "timer", NULL };
const char *const pts_trace_names[] = { "auto", "all", "off", NULL };

static int set_or_unset(const char *name, const char *value)
{
	return value ? setenv(name, value, 1) : unsetenv(name);
}

int pts_settings_export(const struct pts_settings *settings, struct pts_err *err)
{
#define FORMAT(field) "," #field "=%" PRId64
#define ARGUMENT(field) , (int64_t)settings->field
	char options[1024];

	snprintf(options, sizeof(options), PASSED_NUMBERS(FORMAT) PASSED_NUMBERS(ARGUMENT));
	if (setenv(PTS_ENV_JOB, settings->job, 1) || setenv(PTS_ENV_FOLDER, settings->folder, 1) ||
	    setenv(PTS_ENV_OPTIONS, options, 1) || set_or_unset(PTS_ENV_EVENTS, settings->events) ||
	    set_or_unset(PTS_ENV_PROBES, settings->probes))
		return pts_fail_memory(err);
	return 0;
}

static int64_t number_after(const char *options, const char *key, bool *is_missing)
{
	const char *found = strstr(options, key);

	*is_missing |= !found;
	return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

int pts_settings_import(struct pts_settings *settings, struct pts_err *err)
{
#define READ(field)                                                                                \
	settings->field = (typeof(settings->field))number_after(options, "," #field "=", &lacks);
	const char *options = getenv(PTS_ENV_OPTIONS) ?: "";
	bool lacks = false;

	PASSED_NUMBERS(READ)
	settings->job = getenv(PTS_ENV_JOB);
	settings->folder = getenv(PTS_ENV_FOLDER);
	settings->events = getenv(PTS_ENV_EVENTS);
	settings->probes = getenv(PTS_ENV_PROBES);
	if (!settings->job || !settings->folder || lacks)
		return pts_fail(err, -EINVAL, "ptsample starts this program; run ptsample");
	return 0;
}
