/* mpirun ptsample [OPTION...] -- PROGRAM...: each rank records itself, and one prints the summary.
 */
#include <poll.h>
#include <sys/wait.h>

#include "agent/client.h"
#include "base/clock.h"
#include "cli/recording.h"
#include "mpi-shim/hash.h"
#include "recording/node_logs.h"
#include "recording/team.h"

#define JOIN_ATTEMPTS 3
#define PAUSE_MS 50
/* For ranks that may never end unless we do: the launcher ends them when it hears of a failure. */
#define SHORT_WAIT_NS (2 * PTS_NS_PER_S)
#define LONG_WAIT_NS (60 * PTS_NS_PER_S)

/* Any rank of the node may be the one whose agent wins, and that agent may just be ending. */
static int join_agent(const struct recording *recording, struct pts_err *err)
{
	int rc = pts_agent_follow(recording->job, recording->child.pid, err);

	for (int attempt = 0; rc && attempt < JOIN_ATTEMPTS; attempt++) {
		PTS_AUTO(fd) int reports = -1;
		struct pts_err unreachable;
		int start_rc = pts_agent_start(&reports, err);

		poll(NULL, 0, attempt * PAUSE_MS);
		rc = pts_agent_follow(recording->job, recording->child.pid,
				      start_rc ? &unreachable : err);
	}
	return rc;
}

/* Returns 0 once the command runs, or else our exit status. */
static int start(struct recording *recording, const struct pts_team *team, struct pts_err *err)
{
	/* Unlike its name, a folder's path may differ between nodes. */
	uint64_t job = pts_hash_text(team->world, recording->folder.name);

	/* Without a world to go by, only the path keeps two jobs on one node apart. */
	if (!team->world)
		job = pts_hash_text(job, recording->folder.path);
	if (pts_recording_prepare(recording, job, err))
		return PTS_EXIT_OWN_FAILURE;

	int rc = team->leads ? pts_recording_log_start(recording, err) : 0;

	if (!rc && join_agent(recording, err)) {
		/* One node's trouble must not end the job, unless the user has named a sampler. */
		rc = recording->settings.sampler != PTS_SAMPLER_AUTO;
		if (!rc)
			fprintf(stderr, "ptsample: warning: rank %d is not recorded: %s\n",
				team->rank, err->text);
	}
	if (!rc)
		return pts_recording_release(recording, err);
	pts_child_cancel(&recording->child);
	return PTS_EXIT_OWN_FAILURE;
}

static struct pts_team_state await_team(const struct pts_team *team)
{
	int64_t deadline = pts_clock_ns(CLOCK_MONOTONIC) + SHORT_WAIT_NS;

	for (;; poll(NULL, 0, PAUSE_MS)) {
		struct pts_team_state state = pts_team_survey(team);

		if ((!state.absent && !state.running) || pts_clock_ns(CLOCK_MONOTONIC) > deadline)
			return state;
	}
}

/* False if it has warned. */
static bool log_end(struct recording *recording, int64_t time, int exit_status)
{
	struct pts_err err;

	if (!pts_folder_log_end(&recording->folder, time, exit_status, &err))
		return true;
	fprintf(stderr, "ptsample: warning: %s\n", err.text);
	return false;
}

static void lead_to_the_end(struct recording *recording, const struct pts_team *team,
			    int wait_status)
{
	int own = pts_child_exit_status(wait_status);
	bool may_warn = true;
	struct pts_err err;

	/* At once, as the launcher may be killing the job. Then another rank is the cause. */
	if (own)
		may_warn = log_end(recording, pts_clock_ns(CLOCK_MONOTONIC),
				   (WIFSIGNALED(wait_status) ? pts_team_survey(team).failure : 0)
					   ?: own);
	else
		pts_node_logs_await(recording->folder.path, LONG_WAIT_NS, &err);

	int64_t end = pts_clock_ns(CLOCK_MONOTONIC);
	struct pts_team_state state = await_team(team);

	if (!own)
		may_warn = log_end(recording, end, state.failure);
	if (!state.running && pts_node_logs_await(recording->folder.path, SHORT_WAIT_NS, &err) &&
	    may_warn) {
		fprintf(stderr, "ptsample: warning: %s\n", err.text);
		may_warn = false;
	}
	/* Without a shared file system each node has a leader. */
	if (state.has_rank_0 || !recording->merge)
		pts_recording_conclude(recording, may_warn);
	else
		fprintf(stderr, "ptsample: rank %d is recorded in %s, without rank 0\n", team->rank,
			recording->folder.path);
	/* A rank that is late must still find the folder open to it. */
	if (!state.absent)
		pts_team_dissolve(team);
}

/* The launcher kills the leader when it hears of our failure, so the summary must come first. */
static void await_summary(const struct pts_team *team)
{
	struct pts_team_state state = await_team(team);
	int64_t deadline = pts_clock_ns(CLOCK_MONOTONIC) + LONG_WAIT_NS;

	while (!state.absent && !state.running && !pts_team_is_dissolved(team) &&
	       pts_clock_ns(CLOCK_MONOTONIC) < deadline)
		poll(NULL, 0, PAUSE_MS);
}

int pts_record_as_rank(struct recording *recording, const struct pts_identity *identity,
		       struct pts_err *err)
{
	struct pts_team team = { identity->world, identity->rank, identity->size };

	if (pts_team_join(&team, &recording->folder, recording->output, err))
		return PTS_EXIT_OWN_FAILURE;

	int rc = start(recording, &team, err);

	if (rc) {
		pts_team_report(&team, rc);
		if (team.leads)
			log_end(recording, pts_clock_ns(CLOCK_MONOTONIC), rc);
		return rc;
	}
	*err = (struct pts_err){ "" };

	int status = pts_child_wait(&recording->child);

	pts_agent_take_leave(recording->job);
	pts_team_report(&team, pts_child_exit_status(status));
	if (team.leads)
		lead_to_the_end(recording, &team, status);
	else if (status && team.folder >= 0)
		await_summary(&team);
	pts_child_mirror_signal(status);
	return pts_child_exit_status(status);
}
