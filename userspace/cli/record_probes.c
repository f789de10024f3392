#include "cli/record_probes.h"

#include "agent/probes.h"

static int count(const char *list)
{
	int functions = list != NULL;

	for (; list && (list = strstr(list, PTS_PROBE_SEPARATOR)); list++)
		functions++;
	return functions;
}

int pts_record_probes_add(struct recording *recording, const char *function, struct pts_err *err)
{
	const char *others = recording->probes;
	char *list;

	if (!*function || strstr(function, PTS_PROBE_SEPARATOR) ||
	    strlen(function) > PTS_MAX_ORDER_ARGUMENT)
		return pts_fail(err, -EINVAL,
				"--probe takes one function's name, of at most %d bytes; repeat it "
				"for more",
				PTS_MAX_ORDER_ARGUMENT);
	if (count(others) == PTS_MAX_PROBES)
		return pts_fail(err, -EINVAL, "a job can have %d probes; name fewer",
				PTS_MAX_PROBES);
	if (asprintf(&list, "%s%s%s", others ?: "", others ? PTS_PROBE_SEPARATOR : "", function) <
	    0)
		return pts_fail_memory(err);
	free(recording->probes);
	recording->settings.probes = recording->probes = list;
	return 0;
}
