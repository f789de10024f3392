/* The live finding for a deadlock, from the stalls that the statuses carry. */
#include "analysis/deadlock.h"

#include "top/picture.h"

#define MOST_LINKS_TOLD 4

/* A rank has the same index in both. */
struct suspects {
	const struct pts_stall **stalls;
	const struct pts_top_rank **ranks;
	size_t count;
};

/* Ranks are in the order of their statuses, and so are stalls. */
static void gather(const struct pts_top_picture *picture, struct suspects *suspects)
{
	const struct pts_status *status = NULL;
	const struct pts_stall *stall = NULL;

	PTS_EACH(rank, &picture->ranks) {
		if (rank->status != status) {
			status = rank->status;
			stall = pts_status_next_stall(status, NULL);
		}
		if (!stall || &status->ranks[stall->site] != rank->row)
			continue;
		if (rank->state != PTS_STATE_SILENT && rank->state != PTS_STATE_ENDED) {
			suspects->stalls[suspects->count] = stall;
			suspects->ranks[suspects->count++] = rank;
		}
		stall = pts_status_next_stall(status, stall);
	}
}

static void write_rank(const struct pts_top_rank *rank, FILE *out)
{
	const struct pts_top_place *site = rank->site;

	fputs(pts_top_rank_label(rank).text, out);
	if (!site)
		return;
	fprintf(out, " in %.40s", pts_status_string(rank->status, rank->row->site.call));
	if (site->file && site->line)
		fprintf(out, " (%.80s:%d)", basename(site->file), site->line);
	else
		fprintf(out, " (%.80s)", site->function->name);
}

static void write_evidence(const struct suspects *suspects, const struct pts_deadlock *deadlock,
			   FILE *out)
{
	const size_t *chain = deadlock->chain.items, length = deadlock->chain.count;

	for (size_t i = 0; i < length && i < MOST_LINKS_TOLD; i++) {
		fputs(i > 1 ? ", which waits for " : (i ? " waits for " : ""), out);
		write_rank(suspects->ranks[chain[i]], out);
	}
	if (length > MOST_LINKS_TOLD)
		fprintf(out, ", and so on through %zu ranks", length);
	else if (deadlock->holds[chain[length - 1]].is_stuck)
		fprintf(out, "%s waits for %s", length > 1 ? ", which" : "",
			pts_top_rank_label(suspects->ranks[chain[0]]).text);
	fprintf(out, "; %s stuck for %s", pts_figure_count((double)deadlock->stuck).text,
		pts_figure_duration(pts_seconds(deadlock->hung_ns)).text);
}

static void describe(const struct suspects *suspects, const struct pts_deadlock *deadlock,
		     struct pts_top_finding *finding)
{
	const struct pts_top_rank *first = suspects->ranks[deadlock->chain.items[0]];

	*finding = (struct pts_top_finding){ "deadlock", first, first->node, .share = NAN };
	if (first->site)
		snprintf(finding->culprit, sizeof(finding->culprit), "%.255s",
			 first->site->function->name);

	FILE *out = fmemopen(finding->evidence, sizeof(finding->evidence) - 1, "w");

	if (!out)
		return;
	write_evidence(suspects, deadlock, out);
	fclose(out);
}

void pts_top_judge_deadlock(struct pts_top_picture *picture)
{
	PTS_AUTO(memory)
	const struct pts_stall **stalls = calloc(picture->ranks.count + 1, sizeof(void *));
	PTS_AUTO(memory)
	const struct pts_top_rank **ranks = calloc(picture->ranks.count + 1, sizeof(void *));
	PTS_AUTO(deadlock) struct pts_deadlock *deadlock = NULL;
	struct suspects suspects = { stalls, ranks };
	struct pts_err ignored; /* Memory is short. */

	if (!stalls || !ranks)
		return;
	gather(picture, &suspects);
	if (pts_deadlock_judge(stalls, suspects.count, &deadlock, &ignored) ||
	    !deadlock->chain.count)
		return;
	picture->findings.count = 0;

	struct pts_top_finding *finding = PTS_PUSH(&picture->findings);

	if (finding)
		describe(&suspects, deadlock, finding);
}
