/*
 * When a launcher starts ptsample as each rank, these agree on one folder through the file system
 * alone, and none waits for another to start. The first to arrive leads: it keeps the job log.
 */
#ifndef PTS_RECORDING_TEAM_H
#define PTS_RECORDING_TEAM_H

#include "recording/folder.h"

struct pts_team {
	uint64_t world; /* The caller sets these three, from the launcher's environment. */
	int rank, size; /* A size of 0 is unknown. */
	int folder;	/* A descriptor; -1 if this node cannot have the folder. */
	bool leads;
};

/* The others' progress, as the folder shows it. */
struct pts_team_state {
	int absent, running;
	int failure; /* The exit status of the lowest rank that has failed, or 0. */
	bool has_rank_0;
};

/* As pts_folder_create(). Only the leader gets folder->job_log. */
PTS_MUST_CHECK int pts_team_join(struct pts_team *team, struct pts_folder *folder, const char *name,
				 struct pts_err *err);
void pts_team_report(const struct pts_team *team, int exit_status);
struct pts_team_state pts_team_survey(const struct pts_team *team);
/* Removes the marks that the team has made in the folder. */
void pts_team_dissolve(const struct pts_team *team);
bool pts_team_is_dissolved(const struct pts_team *team);

#endif
