#include "analysis/prediction_plan.h"

#include "analysis/replay_network.h"

/* As the finding memory-bound judges them. */
static const char memory_bound_sql[] =
	"SELECT function FROM memory_estimates"
	" WHERE far_pct >= 40 AND footprint_low_bytes > cache_bytes"
	" UNION SELECT culprit FROM findings WHERE kind = 'memory-bound'";

static bool is_under(const struct pts_ingredient *ingredient, const char *function)
{
	for (const struct pts_path *path = ingredient->path; path; path = path->caller)
		if (path->function->name == function)
			return true;
	return ingredient->function == function;
}

double pts_pace_stretch(const void *context, const struct pts_ingredient *ingredient)
{
	const struct pts_pace *pace = context;
	double stretch = pts_table_find(&pace->memory_bound, &ingredient->function,
					sizeof(ingredient->function))
				 ? pace->on_memory
				 : pace->on_cpu;

	if (ingredient->cause == PTS_CAUSE_ASLEEP)
		stretch = 1;
	for (size_t i = 0; i < pace->speedup_count; i++)
		if (is_under(ingredient, pace->speedups[i].function))
			stretch /= pace->speedups[i].factor;
	return stretch;
}

static int find_memory_bound(struct pts_pace *pace, const struct pts_examination *examination,
			     struct pts_err *err)
{
	PTS_AUTO(prepared) sqlite3_stmt *rows = pts_db_query(examination->db, memory_bound_sql);

	while (rows && sqlite3_step(rows) == SQLITE_ROW) {
		const char *name =
			pts_namer_intern(examination->namer, pts_db_column_text(rows, 0) ?: "");

		if (!name || !pts_table_obtain(&pace->memory_bound, &name, sizeof(name), 1, NULL))
			return pts_fail_memory(err);
	}
	return 0;
}

/* -EINVAL is kept for faults of the question. */
static int load_machine(const char *path, struct pts_machine *machine, struct pts_err *err)
{
	return pts_machine_load(path, machine, err) ? -EIO : 0;
}

static int compare_speeds(struct pts_prediction_plan *plan, const struct pts_question *question,
			  struct pts_err *err)
{
	struct pts_machine own;
	int rc = load_machine(question->recorded_on_file, &own, err);

	if (rc)
		return rc;
	if (isnan(own.flop_rate) || isnan(plan->machine.flop_rate))
		return pts_fail(err, -ENODATA,
				"%s has no flop rate to compare; measure it with ptsample "
				"calibrate, or leave out --recorded-on",
				isnan(own.flop_rate) ? question->recorded_on_file
						     : question->machine_file);
	plan->scales_compute = true;
	plan->pace.on_cpu = own.flop_rate / plan->machine.flop_rate;
	plan->pace.on_memory = own.memory_bandwidth / plan->machine.memory_bandwidth;
	if (isnan(plan->pace.on_memory))
		plan->pace.on_memory = plan->pace.on_cpu;
	return 0;
}

/* Gives whether two ranks of a world share a node. */
static bool place_ranks(struct pts_prediction_plan *plan, const struct pts_model *model)
{
	int per_node = plan->scenario.ranks_per_node, ranks = 0;

	PTS_EACH(rank, &model->ranks) {
		ranks = rank->world_size > ranks ? rank->world_size : ranks;
		plan->spans_nodes |= per_node ? rank->world_size > per_node
					      : rank->node != model->ranks.items->node;
	}
	return per_node ? per_node > 1 && ranks > 1 : model->ranks.count > model->nodes.count;
}

static int check_whole(const struct pts_route *route, const char *file, const char *where,
		       struct pts_err *err)
{
	const bool has_latency = !isnan(route->latency);

	if (pts_route_is_known(route) || (!has_latency && isnan(route->bandwidth)))
		return 0;
	return pts_fail(err, -ENODATA, "%s has no %s %s; add a line such as %s", file,
			has_latency ? "bandwidth" : "latency", where,
			has_latency ? "bandwidth = 10 Gbit/s" : "latency = 1.5 us");
}

static int check_routes(const struct pts_prediction_plan *plan, const char *file, bool shares_nodes,
			struct pts_err *err)
{
	int rc = plan->spans_nodes ? check_whole(&plan->machine.between, file, "between nodes", err)
				   : 0;

	if (!rc && shares_nodes)
		rc = check_whole(&plan->machine.within, file, "within a node", err);
	if (rc)
		return rc;
	if (plan->spans_nodes && !pts_route_is_known(&plan->machine.between))
		return pts_fail(err, -ENODATA,
				"%s has no route between nodes, and the ranks do not fit on one; "
				"calibrate on two nodes, give --latency and --bandwidth, or raise "
				"--ranks-per-node",
				file);
	if (shares_nodes && !pts_route_is_known(&plan->machine.within))
		return pts_fail(err, -ENODATA,
				"%s has no route within a node, and ranks would share one; "
				"calibrate with two ranks on a node, or give --ranks-per-node 1",
				file);
	return 0;
}

static int plan_machine(struct pts_prediction_plan *plan, const struct pts_model *model,
			const struct pts_question *question, struct pts_err *err)
{
	int rc = load_machine(question->machine_file, &plan->machine, err);

	if (rc)
		return rc;
	const struct pts_machine as_filed = plan->machine;

	plan->scenario.machine = &plan->machine;
	plan->scenario.ranks_per_node = question->ranks_per_node ?: as_filed.ranks_per_node;

	bool shares_nodes = place_ranks(plan, model);
	struct pts_route *route =
		plan->spans_nodes ? &plan->machine.between : &plan->machine.within;

	if (!isnan(question->latency))
		route->latency = question->latency;
	if (!isnan(question->bandwidth))
		route->bandwidth = question->bandwidth;
	if (!isnan(question->latency) || !isnan(question->bandwidth))
		pts_machine_follow(&plan->machine, &as_filed);
	if (question->has_ideal_network)
		return 0;
	return check_routes(plan, question->machine_file, shares_nodes, err);
}

int pts_prediction_plan_make(struct pts_prediction_plan *plan,
			     const struct pts_examination *examination,
			     struct pts_question *question, struct pts_err *err)
{
	int rc = 0;

	plan->pace = (struct pts_pace){ question->speedups.items, question->speedups.count, 1, 1 };
	plan->scenario = (struct pts_scenario){
		.balances = question->balances,
		.stretch = pts_pace_stretch,
		.context = &plan->pace,
		.has_ideal_network = question->has_ideal_network,
		.is_detailed = true,
	};
	if (question->machine_file) {
		rc = plan_machine(plan, examination->model, question, err);
	} else {
		place_ranks(plan, examination->model);
		plan->scenario.has_latency = !isnan(question->latency);
		plan->scenario.latency = question->latency;
		plan->scenario.bandwidth = fmax(question->bandwidth, 0);
	}
	if (!rc && question->recorded_on_file)
		rc = compare_speeds(plan, question, err)
			     ?: find_memory_bound(&plan->pace, examination, err);
	PTS_EACH(speedup, &question->speedups)
		rc = rc
			     ?: pts_function_look_up(examination, speedup->wanted,
						     &speedup->function, err);
	return rc;
}

void pts_drop_prediction_plan(struct pts_prediction_plan *plan)
{
	pts_table_clear(&plan->pace.memory_bound);
}
