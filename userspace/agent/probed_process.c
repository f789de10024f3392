#include "agent/probed_process.h"

#include <math.h>
#include <sys/param.h>

#include "agent/budget.h"
#include "agent/ration.h"

/* Samples, the agent and MPI events need the rest. */
#define SHARE_OF_BUDGET 0.5
/* A burst may take the allowance of so long at once. */
#define CREDIT_NS (10 * PTS_NS_PER_S)
/* Visits come on top of the events: a tenth of their ration, at about 6 bytes each. */
#define VISITS_PER_RATION_BYTE (0.1 / 6)

static int set_breakpoints(struct pts_probing *probing, struct pts_probe_tally *tally,
			   const struct pts_object *object, struct pts_err *err)
{
	const struct pts_probe_plan *plan = tally->plan;
	struct pts_probe_request request = { .pid = tally->process->pid,
					     .count = plan->breakpoints.count };

	if (plan->refusal || !request.count)
		return pts_fail(err, -ENOEXEC, "%s", plan->refusal ?: "out of memory");
	memcpy(request.breakpoints, plan->breakpoints.items,
	       request.count * sizeof(*request.breakpoints));

	int rc = pts_probe_loader_set(&probing->loader, &request, pts_image_fd(object->image), err);

	tally->id = request.id;
	return rc;
}

/* For the unwinder; see probe_traps.h. */
static void list_addresses(struct pts_process *process, const struct pts_probe_plan *plan,
			   const struct pts_mapping *mapping)
{
	PTS_EACH(breakpoint, &plan->breakpoints) {
		uint64_t address = mapping->start + breakpoint->offset - mapping->file_offset;

		pts_table_obtain(&process->breakpoints, &address, sizeof(address), 1, NULL);
	}
}

static void heed_switches(struct pts_probe_tally *tally)
{
	if (tally->slot && tally->process->rank)
		tally->slot->switches_address =
			pts_rank_reader_switches_address(tally->process->rank);
}

static void place(struct pts_probing *probing, struct pts_placement *placement,
		  const struct pts_mapping *mapping)
{
	struct pts_probe_tally *tally = &placement->tally;
	struct pts_probe *probe = placement->probe;
	struct pts_err err;
	int rc = set_breakpoints(probing, tally, mapping->object, &err);

	if (rc && rc != -ESRCH)
		pts_err_set(&probe->refusal, "cannot probe %s in %s: %s", probe->plans.function,
			    basename(mapping->object->path), err.text);
	if (rc)
		return;
	struct pts_counting_placement *entry = pts_table_obtain(
		&probing->by_id, &tally->id, sizeof(tally->id), sizeof(*entry), NULL);

	if (!entry) {
		pts_probe_loader_clear(&probing->loader, tally->id);
		return;
	}
	entry->placement = placement;
	probe->set++;
	probe->is_untimed |= !tally->plan->is_timed;
	list_addresses(tally->process, tally->plan, mapping);
	tally->slot = pts_probe_slot(&probing->loader, tally->id);
	tally->slot->logs_visits = probing->settings->trace != PTS_TRACE_OFF;
	tally->slot->clock = probing->clock;
	heed_switches(tally);
	tally->is_late = true;
	pts_probe_tally_open(tally, mapping->object);
	if (!probe->is_from_start)
		pts_probe_tally_log_gap(tally);
}

/* A file that has the function but no breakpoints makes the counts of the other files partial. */
static void own_up_to_gaps(struct pts_probed_process *probed, const struct pts_probe *probe)
{
	struct pts_probe_tally *counting = NULL;
	bool has_gap = false;

	PTS_TABLE_EACH(struct pts_placement, placement, &probed->placements) {
		if (placement->probe == probe && placement->tally.slot)
			counting = &placement->tally;
		else if (placement->probe == probe)
			has_gap = true;
	}
	if (counting && has_gap)
		pts_probe_tally_log_gap(counting);
}

void pts_probed_process_set(struct pts_probing *probing, struct pts_probed_process *probed,
			    struct pts_probe *probe)
{
	PTS_EACH(mapping, &probed->process->space.live) {
		const struct pts_probe_plan *plan =
			mapping->object ? pts_probe_plan_for(&probe->plans, mapping->object) : NULL;
		bool is_new;

		if (!plan || !plan->name)
			continue;
		struct pts_placement *placement =
			pts_table_obtain(&probed->placements, &plan, sizeof(const void *),
					 sizeof(*placement), &is_new);

		probe->was_found = true;
		if (!placement || !is_new)
			continue;
		*placement = (struct pts_placement){ { probed->process, plan }, probe, probed };
		place(probing, placement, mapping);
		own_up_to_gaps(probed, probe);
	}
}

void pts_probed_process_heed_switches(struct pts_probed_process *probed)
{
	PTS_TABLE_EACH(struct pts_placement, placement, &probed->placements)
		heed_switches(&placement->tally);
}

void pts_probed_process_begin(struct pts_probed_process *probed)
{
	PTS_TABLE_EACH(struct pts_placement, placement, &probed->placements)
		placement->tally.is_late = false;
}

static void stop(struct pts_probing *probing, struct pts_probe_tally *tally)
{
	if (!tally->slot)
		return;
	pts_probe_loader_clear(&probing->loader, tally->id);
	pts_probe_tally_bill(tally, probing->loader.prices);
	pts_probe_tally_close(tally);
	pts_table_remove(&probing->by_id,
			 pts_table_find(&probing->by_id, &tally->id, sizeof(tally->id)));
	tally->slot = NULL;
}

void pts_probed_process_clear(struct pts_probing *probing, struct pts_probed_process *probed,
			      const struct pts_probe *probe)
{
	PTS_TABLE_EACH(struct pts_placement, placement, &probed->placements) {
		if (probe && placement->probe != probe)
			continue;
		stop(probing, &placement->tally);
		pts_table_remove(&probed->placements, placement);
	}
}

/* load is the share of the process's time that its probes took of late. */
static void tell_of_backing_off(const struct pts_probing *probing,
				const struct pts_placement *placement, double load,
				int64_t interval)
{
	double needed_pct = ceil(100 * load / SHARE_OF_BUDGET);
	char cure[64] = "probe its caller instead";

	if (needed_pct <= 100)
		snprintf(cure, sizeof(cure), "--budget %.0f would keep it",
			 fmin(ceil(1.25 * needed_pct), 100));
	pts_node_log_note(
		placement->tally.process->all->log,
		"The probe of %s was backed off at %.1f s, as %.0f calls a second took %.2g%% of "
		"a process's time; %s.",
		placement->probe->plans.function,
		pts_seconds(pts_clock_ns(CLOCK_REALTIME) - probing->settings->pace.start),
		(double)placement->use.calls / pts_seconds(interval), fmin(100 * load, 99), cure);
}

static void ration_visits(const struct pts_settings *settings, struct pts_probed_process *probed)
{
	double bytes =
		pts_ration_bytes(PTS_RATION_EVENTS, &settings->pace, pts_clock_ns(CLOCK_REALTIME));

	probed->most_visits = settings->trace == PTS_TRACE_ALL ? INT64_MAX
			      : settings->trace == PTS_TRACE_OFF
				      ? 0
				      : (int64_t)(bytes * VISITS_PER_RATION_BYTE);
}

void pts_probed_process_review(struct pts_probing *probing, struct pts_probed_process *probed)
{
	const struct pts_process *process = probed->process;
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC), interval = MAX(now - probed->reviewed_at, 1);
	/* Threads that run side by side pay side by side. */
	double threads = fmax((double)(process->bill.sampled_ns - probed->sampled_ns) /
				      (double)MAX(interval, PTS_BUDGET_TICK_NS),
			      1);
	double allowed = SHARE_OF_BUDGET * probing->settings->budget_ppm / 1e6, cost_ns = 0;
	struct pts_placement *dearest = NULL;

	ration_visits(probing->settings, probed);
	PTS_TABLE_EACH(struct pts_placement, placement, &probed->placements) {
		if (!placement->tally.slot)
			continue;
		placement->use = pts_probe_tally_bill(&placement->tally, probing->loader.prices);
		placement->tally.slot->logs_visits = probed->visits < probed->most_visits;
		cost_ns += (double)placement->use.cost_ns / threads;
		if (!dearest || placement->use.cost_ns > dearest->use.cost_ns)
			dearest = placement;
	}
	probed->reviewed_at = now;
	probed->sampled_ns = process->bill.sampled_ns;
	probed->debt_ns = fmax(probed->debt_ns + cost_ns - allowed * (double)interval, 0);
	if (!dearest || process->ended || probed->debt_ns <= allowed * CREDIT_NS)
		return;
	if (!dearest->probe->backed_off++)
		tell_of_backing_off(probing, dearest, cost_ns / (double)interval, interval);
	stop(probing, &dearest->tally);
	/* The others must not pay for it. */
	probed->debt_ns = 0;
}
