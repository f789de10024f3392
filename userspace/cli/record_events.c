#include "cli/record_events.h"

#include "counters/client.h"

int pts_record_events_add(struct recording *recording, const char *list, struct pts_err *err)
{
	PTS_AUTO(memory) char *earlier = PTS_MOVE(recording->events);
	char *joined;

	if (asprintf(&joined, "%s%s%s", earlier ?: "", earlier ? "," : "", list) < 0)
		return pts_fail_memory(err);
	recording->events = joined;
	return 0;
}

/* Not a failure: the compute nodes may be able to count what this machine cannot. */
static void warn(const struct pts_settings *settings, const struct pts_plan *plan)
{
	struct pts_err warning = { "" };

	if (settings->sampler == PTS_SAMPLER_TIMER)
		pts_err_set(&warning, "-e has no effect: " PTS_TIMER_CANNOT_COUNT);
	else if (*plan->left_out)
		pts_err_set(&warning, "this machine cannot count %s", plan->left_out);
	if (*warning.text)
		fprintf(stderr, "ptsample: warning: %s\n", warning.text);
}

int pts_record_events_resolve(struct recording *recording, bool warns, struct pts_err *err)
{
	PTS_AUTO(memory) char *list = PTS_MOVE(recording->events);
	static char *request; /* The settings keep it until the program ends. */
	struct pts_plan plan;

	if (!list)
		return 0;
	if (!strcasecmp(list, PTS_NO_EVENTS)) {
		recording->settings.events = PTS_NO_EVENTS;
		return 0;
	}
	int rc = pts_events_resolve(list, &request, &plan, err);

	recording->settings.events = request;
	if (!rc && warns)
		warn(&recording->settings, &plan);
	return rc;
}
