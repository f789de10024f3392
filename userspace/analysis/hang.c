#include "analysis/hang.h"

#include <sys/param.h>

#include "base/figure.h"

int pts_hang_judge(const struct pts_model *model, const struct pts_stall_row *rows,
		   struct pts_hang **out, struct pts_err *err)
{
	PTS_AUTO(hang) struct pts_hang *hang = calloc(1, sizeof(*hang));
	size_t count = model->ranks.count;
	int rc = 0;

	if (!hang || !(hang->stalls = calloc(count + 1, sizeof(struct pts_stall *))))
		return pts_fail_memory(err);
	hang->model = model;
	for (size_t i = 0; !rc && i < count; i++)
		rc = pts_stall_load(&model->ranks.items[i], &rows[i], &hang->stalls[i], err);
	rc = rc
		     ?: pts_deadlock_judge((const struct pts_stall *const *)hang->stalls, count,
					   &hang->deadlock, err);
	if (!rc)
		*out = PTS_MOVE(hang);
	return rc;
}

void pts_hang_free(struct pts_hang *hang)
{
	if (!hang)
		return;
	for (size_t i = 0; hang->stalls && i < hang->model->ranks.count; i++)
		free(hang->stalls[i]);
	free(hang->stalls);
	pts_deadlock_free(hang->deadlock);
	free(hang);
}

struct pts_stall_row pts_hang_of_departed(const struct pts_rank *rank, struct pts_stall_row last,
					  int64_t ns)
{
	int64_t gone_ns = pts_duration(ns - pts_node_time(rank->node, last.time));

	last.flags &= ~PTS_STALL_HAS_THREADS;
	if (last.kind == PTS_STALL_FINALIZED) {
		last.still_ns += gone_ns;
	} else {
		last.kind = PTS_STALL_EXITED;
		last.site = 0;
		last.still_ns = gone_ns < PTS_LONG_GONE_NS ? 0 : gone_ns;
	}
	return last;
}

const struct pts_site *pts_hang_site(const struct pts_hang *hang, size_t rank)
{
	return pts_rank_site(&hang->model->ranks.items[rank], hang->stalls[rank]->site);
}

void pts_hang_write_call(const struct pts_hang *hang, size_t rank, FILE *out)
{
	const struct pts_site *site = pts_hang_site(hang, rank);

	if (site)
		fprintf(out, "%s at %s", site->function, site->label);
	else
		fputs("MPI", out);
}

static int number_of(const struct pts_hang *hang, size_t rank)
{
	return hang->model->ranks.items[rank].rank;
}

static void write_link(const struct pts_hang *hang, size_t rank, FILE *out)
{
	static const char *const remarks[] = {
		[PTS_HOLD_OTHER_SEND] = ", which sent with another tag or communicator",
		[PTS_HOLD_NO_RECEIVE] = ", which has posted no matching receive",
		[PTS_HOLD_NOT_ENTERED] = ", which never entered it",
		[PTS_HOLD_OTHER_COLLECTIVE] = ", which called another collective",
	};
	const struct pts_holdup *hold = &hang->deadlock->holds[rank];

	if (hang->stalls[rank]->kind == PTS_STALL_EXITED) {
		fputs("has exited", out);
	} else if (!hold->is_stuck && !pts_hang_site(hang, rank)) {
		fputs("is past MPI_Finalize", out);
	} else {
		fputs(hold->is_stuck ? "waits in " : "is in ", out);
		pts_hang_write_call(hang, rank, out);
	}
	if (hold->reason == PTS_HOLD_ANY_SOURCE)
		fputs(" for any rank, and none can send", out);
	else if (hold->is_stuck)
		fprintf(out, " for rank %d%s", number_of(hang, hold->blocker),
			remarks[hold->reason] ?: "");
}

static size_t stuck_outside_chain(const struct pts_deadlock *deadlock)
{
	size_t last = deadlock->chain.items[deadlock->chain.count - 1];

	return deadlock->stuck - (deadlock->chain.count - !deadlock->holds[last].is_stuck);
}

bool pts_hang_write_sentence(const struct pts_hang *hang, size_t number, size_t most_links,
			     FILE *out)
{
	const struct pts_deadlock *deadlock = hang->deadlock;
	size_t length = deadlock->chain.count, told = MIN(length, most_links);
	size_t others = stuck_outside_chain(deadlock);

	if (number < told) {
		fprintf(out, "Rank %d ", number_of(hang, deadlock->chain.items[number]));
		write_link(hang, deadlock->chain.items[number], out);
		fputc('.', out);
	} else if (number == told && length > told) {
		fprintf(out, "The cycle has %s ranks.", pts_figure_count((double)length).text);
	} else if (number == told + (length > told) && others) {
		fprintf(out, "%s more %s stuck.", pts_figure_count((double)others).text,
			others == 1 ? "rank is" : "ranks are");
	} else {
		return false;
	}
	return true;
}

const char *pts_hang_advice(const struct pts_hang *hang)
{
	const struct pts_deadlock *deadlock = hang->deadlock;
	unsigned reasons = 0;

	PTS_EACH(rank, &deadlock->chain)
		reasons |= 1U << deadlock->holds[*rank].reason;
	if (reasons & (1U << PTS_HOLD_NOT_ENTERED | 1U << PTS_HOLD_OTHER_COLLECTIVE))
		return "Have all members of a communicator call the same collectives, in one "
		       "order.";
	if (reasons & 1U << PTS_HOLD_OTHER_SEND)
		return "Give the send and the receive the same tag and communicator.";
	if (reasons & 1U << PTS_HOLD_NONE)
		return "Look for the path on which a rank ends before it has done its part.";
	return "Check peers and tags, and let one side go first or use MPI_Sendrecv or MPI_Irecv.";
}
