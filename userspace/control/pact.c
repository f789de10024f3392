#include "control/pact.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/quantity.h"
#include "control/folder.h"

#define PACT_NAME "%" PRId64 ".frozen"
#define BROKEN_NAME "%" PRId64 ".thawed"
#define PULSE_NAME "%s.pulse"
#define USUAL_LIMIT_S 3600
#define LONGEST_LIMIT_S (7 * 86400)

int pts_pact_parse_limit(const char *text, int64_t *ns, struct pts_err *err)
{
	char *unit;
	double seconds = *text ? strtod(text, &unit) : USUAL_LIMIT_S;

	if (*text && *unit && pts_quantity_parse(text, PTS_QUANTITY_TIME, &seconds, err))
		seconds = 0;
	if (!(seconds >= 1 && seconds <= LONGEST_LIMIT_S))
		return pts_fail(err, -EINVAL,
				"a freeze cannot last \"%s\"; give the seconds, from 1 to %d", text,
				LONGEST_LIMIT_S);
	*ns = (int64_t)(seconds * PTS_NS_PER_S);
	return 0;
}

int pts_pact_confirm(int control, int64_t freeze, const struct pts_roll_call *call)
{
	char name[NAME_MAX + 1];
	PTS_AUTO(memory) char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return -ENOMEM;
	PTS_EACH(reply, &call->replies)
		if (reply->state == PTS_REPLY_ANSWERED)
			fprintf(out, "%s\n", reply->node);
	snprintf(name, sizeof(name), PACT_NAME, freeze);

	/* One that is renewed keeps its list: the nodes have read it. */
	int rc = fclose(out) ? -ENOMEM : pts_control_publish(control, name, text, size, false);

	return rc == -EEXIST ? 0 : rc;
}

static bool read_node(FILE *in, char name[NAME_MAX + 1])
{
	if (!fgets(name, NAME_MAX + 1, in))
		return false;
	name[strcspn(name, "\n")] = '\0';
	return !strchr(name, '/');
}

bool pts_pact_find_next(int control, int64_t freeze, const char *node, char next[NAME_MAX + 1])
{
	PTS_AUTO(fd) int fresh = pts_control_reopen(control);
	PTS_AUTO(file) FILE *in = pts_control_read(fresh, PACT_NAME, freeze);

	while (in && read_node(in, next))
		if (!strcmp(next, node))
			return read_node(in, next) ||
			       (!fseek(in, 0, SEEK_SET) && read_node(in, next));
	return false;
}

bool pts_pact_holds(int control, int64_t freeze)
{
	PTS_AUTO(fd) int fresh = pts_control_reopen(control);
	PTS_AUTO(file) FILE *in = pts_control_read(fresh, PACT_NAME, freeze);

	return in;
}

bool pts_pact_was_broken(int control, int64_t freeze)
{
	PTS_AUTO(fd) int fresh = pts_control_reopen(control);
	PTS_AUTO(file) FILE *in = pts_control_read(fresh, BROKEN_NAME, freeze);

	return in;
}

void pts_pact_break(int control, int64_t freeze, const char *node)
{
	char name[NAME_MAX + 1], broken[NAME_MAX + 1];

	snprintf(name, sizeof(name), PACT_NAME, freeze);
	snprintf(broken, sizeof(broken), BROKEN_NAME, freeze);
	if (renameat(control, name, control, broken))
		unlinkat(control, name, 0);
	/* The confirmation may be yet to come. */
	snprintf(name, sizeof(name), PULSE_NAME, node);
	unlinkat(control, name, 0);
}

int pts_pact_beat(int control, const char *node, int64_t beat)
{
	char name[NAME_MAX + 1];

	snprintf(name, sizeof(name), PULSE_NAME, node);
	return pts_control_publish(control, name, &beat, sizeof(beat), true);
}

int64_t pts_pact_pulse(int control, const char *node)
{
	PTS_AUTO(fd) int fresh = pts_control_reopen(control);
	PTS_AUTO(file) FILE *in = pts_control_read(fresh, PULSE_NAME, node);
	int64_t beat;

	if (!in)
		return errno == ENOENT ? -ENOENT : 0;
	return fread(&beat, sizeof(beat), 1, in) == 1 && beat > 0 ? beat : 0;
}
