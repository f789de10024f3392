#include <stdarg.h>

#include "analysis/prediction_plan.h"
#include "base/quantity.h"
#include "merge/mask.h"

/* A what-if that gains less of the run is not worth its line. */
#define LEAST_GAIN 0.01
#define USUAL_SPEEDUP 2

enum {
	RECORDED,
	CHECK,
	ASKED,	    /* Without a question: the costliest function, faster. */
	UNBALANCED, /* As asked, but with the work where it was. Only if that differs. */
	SCENARIOS
};

static int check_recording(const struct pts_model *model, struct pts_err *err)
{
	bool has_mpi = false;

	PTS_EACH(rank, &model->ranks) {
		has_mpi |= rank->is_mpi;
		if (rank->is_mpi && pts_rank_paused_ns(rank, PTS_ALL_TIME) / 100 >
					    pts_rank_wall_ns(rank, PTS_ALL_TIME))
			return pts_fail(
				err, -ENODATA,
				"rank %d was paused throughout, or nearly, so there is nothing "
				"to replay; record all ranks at the same time",
				rank->rank);
	}
	if (!has_mpi)
		return pts_fail(err, -ENODATA,
				"no MPI call was recorded, so there is nothing to replay; record "
				"an MPI job, or see ptsample report DIR flat");
	if (model->is_attached)
		return pts_fail(err, -ENODATA,
				"ptsample attached to this run, and a replay needs its calls; "
				"record it from its start");
	if (model->trace_off)
		return pts_fail(err, -ENODATA,
				"the run was recorded with --trace off, and a replay needs its "
				"calls; record it again without that");
	return 0;
}

static bool asks_anything(const struct pts_question *question)
{
	return question->machine_file || question->has_ideal_network || question->balances ||
	       !isnan(question->latency) || !isnan(question->bandwidth) || question->speedups.count;
}

/* NULL if there is none. */
static const char *costliest_function(const struct pts_examination *examination)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *row =
		pts_db_query(examination->db, "SELECT function FROM " PTS_OWN_FUNCTIONS
					      " WHERE function NOT LIKE '[%' GROUP BY function"
					      " ORDER BY total(self_s) DESC LIMIT 1");

	if (!row || sqlite3_step(row) != SQLITE_ROW)
		return NULL;
	return pts_namer_intern(examination->namer, pts_db_column_text(row, 0) ?: "");
}

static bool add_what_if(struct pts_prediction *prediction, const char *scenario,
			const char *function, double seconds)
{
	struct pts_what_if *row = PTS_PUSH(&prediction->what_ifs);

	if (row)
		*row = (struct pts_what_if){ strdup(scenario), function, seconds,
					     prediction->recorded.seconds - seconds };
	return row && row->scenario;
}

static bool list_what_ifs(struct pts_prediction *prediction, sqlite3 *db)
{
	PTS_AUTO(prepared)
	sqlite3_stmt *rows = pts_db_query(
		db, "SELECT scenario, seconds, scenario IN ('ideal-network', 'balance')"
		    " FROM replays WHERE scenario != 'recorded' ORDER BY seconds");

	while (rows && sqlite3_step(rows) == SQLITE_ROW) {
		double seconds = sqlite3_column_double(rows, 1);

		if ((sqlite3_column_int(rows, 2) ||
		     seconds < (1 - LEAST_GAIN) * prediction->recorded.seconds) &&
		    !add_what_if(prediction, pts_db_column_text(rows, 0), NULL, seconds))
			return false;
	}
	return true;
}

static bool list_supersteps(struct pts_prediction *prediction)
{
	struct pts_outcome *predicted = &prediction->predicted, *recorded = &prediction->recorded;

	for (size_t i = 0; i < predicted->superstep_count && i < recorded->superstep_count; i++) {
		const struct pts_superstep_row *row = predicted->supersteps[i];
		struct pts_predicted_superstep *added = PTS_PUSH(&prediction->supersteps);

		if (!added)
			return false;
		*added = (struct pts_predicted_superstep){
			.step = row->step,
			.function = row->function,
			.site = row->site,
			.repeats = row->repeats,
			.recorded_s = recorded->supersteps[i]->ns / PTS_NS_PER_S,
			.seconds = row->ns / PTS_NS_PER_S,
			.compute_s = fmin(row->most.compute_ns, row->ns) / PTS_NS_PER_S,
		};
	}
	predicted->supersteps = recorded->supersteps = NULL;
	return true;
}

PTS_PRINTF(2, 3) static bool assume(struct pts_prediction *prediction, const char *format, ...)
{
	char **added = PTS_PUSH(&prediction->assumptions), *text;
	va_list arguments;

	if (!added)
		return false;
	va_start(arguments, format);
	*added = vasprintf(&text, format, arguments) < 0 ? NULL : text;
	va_end(arguments);
	return *added;
}

static bool assume_of_machine(struct pts_prediction *prediction,
			      const struct pts_prediction_plan *plan,
			      const struct pts_question *question)
{
	int per_node = plan->scenario.ranks_per_node;
	bool ok = per_node ? assume(prediction, "Ranks fill the nodes of %s in order, %d to each.",
				    question->machine_file, per_node)
			   : assume(prediction,
				    "Ranks stay on their nodes, as %s does not say how "
				    "many share one.",
				    question->machine_file);

	if (!plan->scales_compute)
		return ok && assume(prediction, "Compute speed is taken as equal. To scale it, "
						"give the recording's machine with --recorded-on.");
	return ok && assume(prediction,
			    "Computation takes %.3g times as long, by flop rate; in the %zu "
			    "memory-bound functions %.3g times, by memory bandwidth.",
			    plan->pace.on_cpu, pts_table_count(&plan->pace.memory_bound),
			    plan->pace.on_memory);
}

static bool assume_of_changes(struct pts_prediction *prediction,
			      const struct pts_prediction_plan *plan,
			      const struct pts_question *question)
{
	const char *where = plan->spans_nodes ? "nodes" : "ranks";
	bool ok = !question->machine_file || assume_of_machine(prediction, plan, question);

	if (question->has_ideal_network)
		ok = ok && assume(prediction, "Messages and collectives take no time.");
	if (!isnan(question->latency))
		ok = ok && assume(prediction, "The latency between %s is %s.", where,
				  pts_quantity_text(question->latency, PTS_QUANTITY_TIME).text);
	if (!isnan(question->bandwidth))
		ok = ok &&
		     assume(prediction, "The bandwidth between %s is %s.", where,
			    pts_quantity_text(question->bandwidth, PTS_QUANTITY_BANDWIDTH).text);
	if (prediction->leaves_work)
		ok = ok &&
		     assume(prediction, "The work stays where it was: spread evenly, it would "
					"take longer.");
	else if (question->balances)
		ok = ok && assume(prediction, "All ranks compute equally long. Serial work, and "
					      "time lost in the kernel, stay where they were.");
	PTS_EACH(speedup, &question->speedups)
		ok = ok &&
		     assume(prediction, "%s and what it calls, MPI apart, run %g times as fast.",
			    speedup->function, speedup->factor);
	return ok;
}

static bool assume_of_recording(struct pts_prediction *prediction, const struct pts_model *model)
{
	const struct pts_outcome *outcome = &prediction->predicted;
	bool ok = true;

	if (outcome->is_scaled)
		ok = assume(prediction,
			    "A part of the run was replayed, and is scaled to the whole.");
	if (outcome->kept_s > LEAST_GAIN * outcome->seconds)
		ok = ok && assume(prediction,
				  "%s in MPI stay as measured: files, one-sided calls, and calls "
				  "whose partners were not traced.",
				  pts_figure_duration(outcome->kept_s).text);
	if (outcome->given_up)
		ok = ok && assume(prediction,
				  "%zu calls would wait for ever, as sends above the eager limit "
				  "can, and are taken not to wait.",
				  outcome->given_up);
	if (!model->complete)
		ok = ok && assume(prediction, "The recording is incomplete: only what it holds is "
					      "replayed.");
	return ok;
}

static int replay_all(const struct pts_examination *examination,
		      const struct pts_scenario *scenarios, struct pts_prediction *prediction,
		      struct pts_outcome *asked, struct pts_err *err)
{
	PTS_AUTO(replay) struct pts_replay *replay = NULL;
	const bool balances = scenarios[ASKED].balances;
	struct pts_outcome check, unbalanced;
	int rc = pts_replay_open(examination, scenarios, balances ? SCENARIOS : UNBALANCED, &replay,
				 err);

	rc = rc ?: pts_examine(examination, pts_replay_take, replay, err);
	rc = rc ?: pts_replay_outcome(replay, RECORDED, &prediction->recorded, err);
	rc = rc ?: pts_replay_outcome(replay, CHECK, &check, err);
	rc = rc ?: pts_replay_outcome(replay, ASKED, asked, err);
	if (!rc && balances)
		rc = pts_replay_outcome(replay, UNBALANCED, &unbalanced, err);
	if (rc)
		return rc;
	prediction->leaves_work = balances && unbalanced.seconds < asked->seconds;
	if (prediction->leaves_work)
		*asked = unbalanced;
	if (!isfinite(prediction->recorded.seconds))
		return pts_fail(err, -ENODATA,
				"the recording has no traced calls to replay; record a longer run, "
				"or with --trace all");
	if (!isfinite(asked->seconds))
		return pts_fail(err, -EINVAL,
				"the run would never end on that network; check the units of its "
				"latency and bandwidth");
	prediction->own_error = check.seconds / check.measured_s - 1;
	prediction->predicted = prediction->is_changed ? *asked : prediction->recorded;
	return list_supersteps(prediction) ? 0 : pts_fail_memory(err);
}

int pts_predict(const struct pts_profile *profile, struct pts_question *question,
		struct pts_prediction *prediction, struct pts_err *err)
{
	const struct pts_examination examination = {
		pts_profile_model(profile),
		pts_profile_namer(profile),
		pts_profile_stacks(profile),
		pts_profile_db(profile),
		pts_window_span(&(struct pts_window){ -INFINITY, INFINITY }),
	};
	PTS_AUTO(prediction_plan) struct pts_prediction_plan plan = { 0 };
	struct pts_speedup usual = { .factor = USUAL_SPEEDUP };
	struct pts_outcome asked;
	int rc = check_recording(examination.model, err)
			 ?: pts_prediction_plan_make(&plan, &examination, question, err);

	if (rc)
		return rc;
	prediction->is_changed = asks_anything(question);
	if (!prediction->is_changed) {
		usual.function = costliest_function(&examination);
		plan.pace.speedups = &usual;
		plan.pace.speedup_count = usual.function != NULL;
	}
	struct pts_scenario scenarios[SCENARIOS] = {
		[RECORDED] = { .is_detailed = true },
		[CHECK] = { .keeps_our_cost = true },
		[ASKED] = plan.scenario,
		[UNBALANCED] = plan.scenario,
	};

	scenarios[UNBALANCED].balances = false;
	rc = replay_all(&examination, scenarios, prediction, &asked, err);
	if (rc)
		return rc;
	bool ok = assume_of_changes(prediction, &plan, question) &&
		  assume_of_recording(prediction, examination.model) &&
		  (prediction->is_changed || list_what_ifs(prediction, examination.db)) &&
		  (!usual.function ||
		   add_what_if(prediction, "faster", usual.function, asked.seconds));

	return ok ? 0 : pts_fail_memory(err);
}

void pts_drop_prediction(struct pts_prediction *prediction)
{
	PTS_EACH(what_if, &prediction->what_ifs)
		free(what_if->scenario);
	PTS_EACH(text, &prediction->assumptions)
		free(*text);
	free(prediction->supersteps.items);
	free(prediction->what_ifs.items);
	free(prediction->assumptions.items);
}
