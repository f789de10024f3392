#include "reports/text/replies.h"

#include <string.h>

#include "reports/escape.h"
#include "reports/prose.h"

#define NAMED_NODES 8
#define MAX_OUTCOMES 20

static bool are_alike(const struct pts_reply *a, const struct pts_reply *b)
{
	return a->state == b->state && a->answer.is_done == b->answer.is_done &&
	       !strcmp(a->answer.said.text, b->answer.said.text);
}

static const char *outcome(const struct pts_reply *reply)
{
	if (reply->state == PTS_REPLY_ANSWERED)
		return reply->answer.is_done ? "done on" : "not done on";
	return reply->state == PTS_REPLY_GONE ? "the job had ended on" : "no answer from";
}

/* Prints the line of first and all like it, which it marks in is_told. */
static void print_outcome(const char *action, const struct pts_roll_call *call,
			  const struct pts_reply *first, bool *is_told, FILE *out)
{
	long nodes = 0, ranks = 0;

	fprintf(out, "%s: %s ", action, outcome(first));
	PTS_EACH(reply, &call->replies) {
		if (!are_alike(reply, first))
			continue;
		is_told[reply - call->replies.items] = true;
		ranks += reply->answer.ranks;
		if (++nodes > NAMED_NODES)
			continue;
		fputs(nodes > 1 ? ", " : "", out);
		pts_escape_print(out, reply->node);
	}
	if (nodes > NAMED_NODES)
		fprintf(out, " and %ld more", nodes - NAMED_NODES);
	if (ranks)
		fprintf(out, " (%ld rank%s)", ranks, pts_plural((double)ranks));
	if (first->answer.said.text[0])
		fputs(": ", out);
	pts_escape_print(out, first->answer.said.text);
	fputc('\n', out);
}

int pts_replies_print(const char *action, const struct pts_roll_call *call, FILE *out,
		      struct pts_err *err)
{
	PTS_AUTO(memory) bool *is_told = calloc(call->replies.count, sizeof(bool));
	long ranks = 0, world_size = 0, refused = 0, silent = 0, outcomes = 0;

	if (!is_told)
		return pts_fail_memory(err);
	PTS_EACH(reply, &call->replies) {
		if (!is_told[reply - call->replies.items] && ++outcomes <= MAX_OUTCOMES)
			print_outcome(action, call, reply, is_told, out);
		ranks += reply->answer.ranks;
		if (reply->answer.world_size > world_size)
			world_size = reply->answer.world_size;
		refused += reply->state == PTS_REPLY_ANSWERED && !reply->answer.is_done;
		silent += reply->state == PTS_REPLY_SILENT;
	}
	if (outcomes > MAX_OUTCOMES)
		fprintf(out, "%s: %ld more nodes answered otherwise\n", action,
			outcomes - MAX_OUTCOMES);
	if (ranks < world_size && !silent)
		fprintf(out,
			"%s: reached %ld of %ld ranks; the others have ended, have not started, or "
			"run where the folder is not shared\n",
			action, ranks, world_size);
	fflush(out);
	if (silent)
		return pts_fail(
			err, -ETIMEDOUT,
			"%ld of %zu nodes did not answer, and may still carry %s out; check "
			"that they are up",
			silent, call->replies.count, action);
	if (refused)
		return pts_fail(err, -EIO, "%s failed on %ld of %zu node%s", action, refused,
				call->replies.count, pts_plural((double)call->replies.count));
	return 0;
}
