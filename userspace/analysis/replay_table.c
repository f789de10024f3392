/* The table replays: the run on its own machine, as recorded and with one thing mended. */
#include "analysis/replay.h"

#define WITHOUT(cause)                                                                             \
	{                                                                                          \
		.removed = 1U << PTS_CAUSE_##cause                                                 \
	}

/* The scenarios after so many have a row only if the run has their cause. */
#define ALWAYS_WRITTEN 4

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are initializers. */
#define SCENARIOS(X)                                                                               \
	X("recorded", { 0 })                                                                       \
	X("ideal-network", { .has_ideal_network = true })                                          \
	X("balance", { .balances = true })                                                         \
	X("serial", { .spreads_serial = true })                                                    \
	X("cpu-contention", WITHOUT(PREEMPTED))                                                    \
	X("io", WITHOUT(DISK))                                                                     \
	X("page-faults", WITHOUT(PAGE_FAULTS))                                                     \
	X("memory-pressure", WITHOUT(RECLAIM))                                                     \
	X("network-loss", WITHOUT(RETRANSMITS))                                                    \
	X("network-bandwidth", { .bandwidth = INFINITY })                                          \
	X("small-messages", { .frees_small_messages = true })
#define NAME(name, scenario) name,
#define SCENARIO(name, scenario) scenario,
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *const names[] = { SCENARIOS(NAME) };
static const struct pts_scenario scenarios[] = { SCENARIOS(SCENARIO) };

static int open_replay(const struct pts_examination *examination, void **state, struct pts_err *err)
{
	struct pts_replay *replay = NULL;
	int rc = pts_replay_open(examination, scenarios, PTS_COUNT(scenarios), &replay, err);

	*state = replay;
	return rc;
}

static int write_replays(void *state, struct pts_db *db, struct pts_err *err)
{
	double recorded_s = NAN;

	for (size_t i = 0; i < PTS_COUNT(scenarios); i++) {
		struct pts_outcome outcome;
		int rc = pts_replay_outcome(state, i, &outcome, err);

		if (rc)
			return rc;
		if (i == 0)
			recorded_s = outcome.seconds;
		if (isfinite(outcome.seconds) && (i < ALWAYS_WRITTEN || outcome.differs))
			PTS_DB_RUN(db, "INSERT INTO replays VALUES (?, ?, ?)",
				   pts_db_text(names[i]), pts_db_real(outcome.seconds),
				   pts_db_real(recorded_s - outcome.seconds));
	}
	return pts_db_status(db, err);
}

static void free_replay(void *state)
{
	pts_replay_free(state);
}

const struct pts_examiner pts_replays_examiner = { open_replay, pts_replay_take, write_replays,
						   free_replay };
