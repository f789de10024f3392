#include "cli/ctl.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report_status.h"
#include "reports/text/replies.h"

#define USUAL_PATIENCE_S 10

static const struct pts_ctl_action flush = { "flush", NULL, "Bring the logs up to date" };

static const struct pts_ctl_action *const actions[] = {
	&flush,		 &pts_ctl_stacks, &pts_ctl_freeze, &pts_ctl_thaw,  &pts_ctl_pause,
	&pts_ctl_resume, &pts_ctl_rate,	  &pts_ctl_trace,  &pts_ctl_probe, &pts_ctl_unprobe,
};

static int take(void *context, int key, const char *value, struct pts_err *err)
{
	struct pts_ctl_request *request = context;

	(void)key;
	if (request->argument)
		return pts_fail(err, -EINVAL, "unexpected \"%s\"; ctl takes one action at a time",
				value);
	*(request->action ? &request->argument
	  : request->dir  ? &request->action
			  : &request->dir) = value;
	return 0;
}

/* NULL without memory. */
static char *describe_actions(void)
{
	char *text = NULL, call[64];
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	fputs("Steer a running job, through its recording. Each action tells which nodes carried "
	      "it out.\vActions:\n",
	      out);
	for (size_t i = 0; i < PTS_COUNT(actions); i++) {
		snprintf(call, sizeof(call), "%s %s", actions[i]->name, actions[i]->argument ?: "");
		fprintf(out, "  %-20s%s\n", call, actions[i]->help);
	}
	fclose(out);
	return text;
}

static int check_argument(const struct pts_ctl_action *action, const char *argument,
			  struct pts_err *err)
{
	if (!action->argument && argument)
		return pts_fail(err, -EINVAL, "unexpected \"%s\"; %s takes no argument", argument,
				action->name);
	if (!action->argument || (!argument && *action->argument == '['))
		return 0;
	if (!argument || !*argument)
		return pts_fail(err, -EINVAL, "%s needs an argument: ptsample ctl DIR %s %s",
				action->name, action->name, action->argument);
	if (strlen(argument) > PTS_MAX_ORDER_ARGUMENT || strchr(argument, '\n'))
		return pts_fail(err, -EINVAL, "%s takes one line of at most %d bytes", action->name,
				PTS_MAX_ORDER_ARGUMENT);
	return action->check ? action->check(argument, err) : 0;
}

static int parse(int argc, char **argv, struct pts_ctl_request *request,
		 const struct pts_ctl_action **action, struct pts_err *err)
{
	PTS_AUTO(memory) char *doc = describe_actions();
	const struct pts_syntax syntax = { "ptsample ctl", NULL, "DIR ACTION", doc, take };
	const char *names[PTS_COUNT(actions) + 1] = { 0 };
	int rc = pts_options_parse(&syntax, argc, argv, request, err);

	if (rc)
		return rc;
	if (!request->action)
		return pts_fail(err, -EINVAL,
				"ctl needs a recording and an action; see ptsample ctl --help");
	for (size_t i = 0; i < PTS_COUNT(actions); i++)
		names[i] = actions[i]->name;
	int chosen = pts_options_choice("ACTION", request->action, names, err);

	if (chosen < 0)
		return chosen;
	*action = actions[chosen];
	rc = check_argument(*action, request->argument, err);
	request->argument = request->argument ?: "";
	return rc;
}

int pts_command_ctl(int argc, char **argv, struct pts_err *err)
{
	PTS_AUTO(roll_call) struct pts_roll_call *call = NULL;
	struct pts_ctl_request request = { 0 };
	const struct pts_ctl_action *action = NULL;
	int rc = parse(argc, argv, &request, &action, err);

	if (rc)
		return pts_status_of_parsing(rc);
	if (pts_roll_call(request.dir, action->name, request.argument,
			  (action->patience_s ?: USUAL_PATIENCE_S) * PTS_NS_PER_S, &call, err))
		return PTS_EXIT_FAILURE;
	rc = action->conclude ? action->conclude(&request, call, err) : 0;

	struct pts_err shortfall;
	int missed = pts_replies_print(action->name, call, stdout, &shortfall);

	if (!rc && missed)
		*err = shortfall;
	return rc || missed ? PTS_EXIT_FAILURE : 0;
}
