/* What the two ways of recording share: ptsample around a launcher, and as each of its ranks. */
#ifndef PTS_CLI_RECORDING_H
#define PTS_CLI_RECORDING_H

#include "agent/settings.h"
#include "launch/child.h"
#include "mpi-shim/identity.h"
#include "recording/folder.h"

struct recording {
	char **command;
	const char *output;
	char *events; /* All of -e, joined by commas; or NULL. */
	char *probes; /* As in the settings. */
	bool merge;
	char job[32];
	struct pts_settings settings;
	struct pts_folder folder;
	struct pts_child child;
	int agent_reports;
};

struct recording pts_recording_defaults(void);
/* Its take() needs a struct recording. */
const struct pts_syntax *pts_recording_syntax(void);
void pts_recording_occupy_streams(void);
/* Gives the job a random name, and puts that and the folder in the settings. */
PTS_MUST_CHECK int pts_recording_name(struct recording *recording, struct pts_err *err);
/* Exports the settings under the job's number, and forks the command but holds it back. */
PTS_MUST_CHECK int pts_recording_prepare(struct recording *recording, uint64_t job,
					 struct pts_err *err);
PTS_MUST_CHECK int pts_recording_log_start(struct recording *recording, struct pts_err *err);
/* Returns 0 once the command runs, or else our exit status. */
int pts_recording_release(struct recording *recording, struct pts_err *err);
/* Prints the summary, or with --no-merge the folder's name. A recording gets one warning at most.
 */
void pts_recording_conclude(const struct recording *recording, bool may_warn);

/* mpirun ptsample -- PROGRAM. Returns our exit status. */
int pts_record_as_rank(struct recording *recording, const struct pts_identity *identity,
		       struct pts_err *err);

#endif
