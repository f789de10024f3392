#include "counters/client.h"

#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/message.h"
#include "base/system.h"

static int ask(const struct pts_events_question *question, struct pts_events_answer *answer,
	       struct pts_err *err)
{
	PTS_AUTO(fd) int socket = -1;
	pid_t helper;
	int rc = pts_start_helper(PTS_EVENTS_FILE, &helper, &socket, err);

	if (rc)
		return rc;
	rc = pts_message_send(socket, question, sizeof(*question), -1)
		     ?: pts_message_receive(socket, answer, sizeof(*answer), NULL);
	waitpid(helper, NULL, 0);
	if (rc)
		return pts_fail(err, rc, PTS_EVENTS_FILE " does not run; install libpfm4 and inih");
	return answer->status ? pts_fail(err, answer->status, "%s", answer->err.text) : 0;
}

int pts_events_resolve(const char *list, char **request, struct pts_plan *plan, struct pts_err *err)
{
	struct pts_events_question question = { .is_request = false };
	struct pts_events_answer answer;

	if (snprintf(question.text, sizeof(question.text), "%s", list) >= PTS_REQUEST_SIZE)
		return pts_fail(err, -E2BIG, "-e is too long; name fewer events");
	int rc = ask(&question, &answer, err);

	if (rc)
		return rc;
	/* In hexadecimal, since launchers take separators and quotes in a value for their own. */
	*request = calloc(2 * strlen(answer.request) + 1, 1);
	if (!*request)
		return pts_fail_memory(err);
	for (size_t i = 0; answer.request[i]; i++)
		sprintf(*request + 2 * i, "%02x", (unsigned char)answer.request[i]);
	*plan = answer.plan;
	return 0;
}

int pts_events_plan(const char *request, struct pts_plan *plan, struct pts_err *err)
{
	struct pts_events_question question = { .is_default = !request, .is_request = request };
	struct pts_events_answer answer;
	size_t size = request ? strnlen(request, 2 * (sizeof(question.text) - 1)) / 2 : 0;

	for (size_t i = 0; i < size; i++)
		question.text[i] =
			(char)strtol((char[]){ request[2 * i], request[2 * i + 1], 0 }, NULL, 16);

	int rc = ask(&question, &answer, err);

	if (!rc)
		*plan = answer.plan;
	return rc;
}
