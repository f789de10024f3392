/* The table replays: the run on its own machine, as recorded and with one thing mended. */
#include <string.h>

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

/* The findings name at most two functions, and each costs a replay. */
#define MOST_RELIEFS 3

/* A memory-bound function, as if it did not wait for memory. */
struct relief {
	const char *function;
	double stretch;
};

struct table {
	struct pts_scenario scenarios[PTS_COUNT(scenarios) + MOST_RELIEFS];
	struct relief reliefs[MOST_RELIEFS];
	size_t relief_count;
	struct pts_replay *replay;
};

static double relieve(const void *context, const struct pts_ingredient *ingredient)
{
	const struct relief *relief = context;

	return ingredient->function == relief->function ? relief->stretch : 1;
}

static bool find_reliefs(struct table *table, const struct pts_examination *examination)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *rows = pts_db_query(
		examination->db, "SELECT function, 1 - total(seconds) / total(own_s)"
				 " FROM _memory_stalls WHERE seconds > 0 AND own_s >= seconds"
				 " GROUP BY function ORDER BY max(seconds) DESC, function");

	while (rows && table->relief_count < MOST_RELIEFS && sqlite3_step(rows) == SQLITE_ROW) {
		struct relief *relief = &table->reliefs[table->relief_count];

		*relief = (struct relief){ pts_namer_intern(examination->namer,
							    pts_db_column_text(rows, 0) ?: ""),
					   sqlite3_column_double(rows, 1) };
		if (!relief->function)
			return false;
		table->scenarios[PTS_COUNT(scenarios) + table->relief_count++] =
			(struct pts_scenario){ .stretch = relieve, .context = relief };
	}
	return rows;
}

static int open_replay(const struct pts_examination *examination, void **state, struct pts_err *err)
{
	struct table *table = *state = calloc(1, sizeof(*table));

	if (!table || !find_reliefs(table, examination))
		return pts_fail_memory(err);
	memcpy(table->scenarios, scenarios, sizeof(scenarios));
	return pts_replay_open(examination, table->scenarios,
			       PTS_COUNT(scenarios) + table->relief_count, &table->replay, err);
}

static int take(void *state, const struct pts_slice *slice, struct pts_err *err)
{
	return pts_replay_take(((struct table *)state)->replay, slice, err);
}

static int write_replays(void *state, struct pts_db *db, struct pts_err *err)
{
	const struct table *table = state;
	double recorded_s = NAN;

	for (size_t i = 0; i < PTS_COUNT(scenarios) + table->relief_count; i++) {
		struct pts_outcome outcome;
		int rc = pts_replay_outcome(table->replay, i, &outcome, err);

		if (rc)
			return rc;
		if (i == 0)
			recorded_s = outcome.seconds;
		if (!isfinite(outcome.seconds))
			continue;
		/* Work given to a rank that loses its CPU may take longer. It then stays put. */
		if (i < PTS_COUNT(scenarios) &&
		    (scenarios[i].balances || scenarios[i].spreads_serial))
			outcome.seconds = fmin(outcome.seconds, recorded_s);
		if (i >= PTS_COUNT(scenarios))
			PTS_DB_RUN(db, "INSERT INTO _memory_replays VALUES (?, ?)",
				   pts_db_text(table->reliefs[i - PTS_COUNT(scenarios)].function),
				   pts_db_real(recorded_s - outcome.seconds));
		else if (i < ALWAYS_WRITTEN || outcome.differs)
			PTS_DB_RUN(db, "INSERT INTO replays VALUES (?, ?, ?)",
				   pts_db_text(names[i]), pts_db_real(outcome.seconds),
				   pts_db_real(recorded_s - outcome.seconds));
	}
	return pts_db_status(db, err);
}

static void free_replay(void *state)
{
	struct table *table = state;

	if (table)
		pts_replay_free(table->replay);
	free(table);
}

const struct pts_examiner pts_replays_examiner = { open_replay, take, write_replays, free_replay };
