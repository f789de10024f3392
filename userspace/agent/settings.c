#include "agent/settings.h"

#include <stdlib.h>

const char *const pts_sampler_names[] = { "auto", "ebpf", "perf", "timer", NULL };
const char *const pts_trace_names[] = { "auto", "all", "off", NULL };

int pts_settings_export(const struct pts_settings *settings, struct pts_err *err)
{
	char options[64];

	snprintf(options, sizeof(options), "%u,%u,%d", settings->sampler, settings->trace,
		 settings->rate_hz);
	if (setenv(PTS_ENV_JOB, settings->job, 1) || setenv(PTS_ENV_FOLDER, settings->folder, 1) ||
	    setenv(PTS_ENV_OPTIONS, options, 1))
		return pts_fail_memory(err);
	return 0;
}

int pts_settings_import(struct pts_settings *settings, struct pts_err *err)
{
	const char *options = getenv(PTS_ENV_OPTIONS) ?: "";
	unsigned sampler, trace;

	settings->job = getenv(PTS_ENV_JOB);
	settings->folder = getenv(PTS_ENV_FOLDER);
	if (!settings->job || !settings->folder ||
	    sscanf(options, "%u,%u,%d", &sampler, &trace, &settings->rate_hz) != 3)
		return pts_fail(err, -EINVAL, "ptsample starts this program; run ptsample");
	settings->sampler = sampler;
	settings->trace = trace;
	return 0;
}
