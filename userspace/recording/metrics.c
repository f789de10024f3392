#include "recording/metrics.h"

#include <string.h>

#define COUNTER(id, ...) [PTS_METRIC_##id] = { false, __VA_ARGS__ },
#define LEVEL(id, ...) [PTS_METRIC_##id] = { true, __VA_ARGS__ },

const struct pts_metric_info pts_metrics[PTS_METRIC_LIMIT] = { PTS_METRICS(COUNTER, LEVEL) };

enum pts_metric pts_metric_named(const char *name)
{
	enum pts_metric metric = 0;

	while (metric < PTS_METRIC_LIMIT && strcmp(pts_metrics[metric].name, name) != 0)
		metric++;
	return metric;
}
