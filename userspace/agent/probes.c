#include "agent/probes.h"

#include "agent/probed_process.h"
#include "agent/procfs.h"
#include "agent/recorder.h"
#include "base/programs.h"
#include "base/system.h"

struct pts_probes {
	struct pts_probing probing;
	struct pts_table by_function; /* Of struct pts_probe. */
	struct pts_table processes;   /* Of struct pts_probed_process, by number. */
	uint64_t additions;
	int64_t clock_offset;
	bool saw_launcher, saw_rank;
};

static int start_loader(struct pts_recorder *recorder, struct pts_err *err)
{
	if (recorder->probes)
		return 0;
	struct pts_probes *probes = calloc(1, sizeof(*probes));
	int rc = probes ? pts_probe_loader_start(&probes->probing.loader, err)
			: pts_fail_memory(err);

	if (rc) {
		pts_probes_free(probes);
		return rc;
	}
	probes->probing.settings = &recorder->costs.governor.settings;
	probes->clock_offset = pts_time_namespace_offset();

	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);
	bool is_paused = pts_pauses_hold_now(&recorder->processes.pauses);

	pts_probes_hold(probes, PTS_PROBE_PAUSED, is_paused, now);
	pts_probes_hold(probes, PTS_PROBE_FROZEN, pts_is_frozen(&recorder->freeze), now);
	recorder->probes = probes;
	return 0;
}

static int add(struct pts_probes *probes, const char *function, size_t length,
	       struct pts_probe **out, struct pts_err *err)
{
	if (pts_table_count(&probes->by_function) >= PTS_MAX_PROBES)
		return pts_fail(err, -ENOSPC, "a job can have %d probes; unprobe one first",
				PTS_MAX_PROBES);
	*out = pts_table_obtain(&probes->by_function, function, length, sizeof(**out), NULL);
	if (!*out)
		return pts_fail_memory(err);
	(*out)->plans.function = pts_table_key(*out);
	probes->additions++;
	return 0;
}

int pts_probes_start(struct pts_recorder *recorder, struct pts_err *err)
{
	const char *list = recorder->costs.governor.settings.probes;
	int rc = list ? start_loader(recorder, err) : 0;

	while (!rc && list && *list) {
		size_t length = strcspn(list, PTS_PROBE_SEPARATOR);
		struct pts_probe *probe;

		rc = add(recorder->probes, list, length, &probe, err);
		if (!rc)
			probe->is_from_start = true;
		list += length + !!list[length];
	}
	return rc;
}

void pts_probes_free(struct pts_probes *probes)
{
	if (!probes)
		return;
	pts_probe_loader_stop(&probes->probing.loader);
	pts_table_clear(&probes->probing.by_id);
	PTS_TABLE_EACH(struct pts_probed_process, probed, &probes->processes)
		pts_table_clear(&probed->placements);
	pts_table_clear(&probes->processes);
	PTS_TABLE_EACH(struct pts_probe, probe, &probes->by_function)
		pts_probe_plans_release(&probe->plans);
	pts_table_clear(&probes->by_function);
	free(probes);
}

bool pts_probes_are_set(const struct pts_probes *probes)
{
	return probes && pts_table_count(&probes->by_function);
}

/* No report shows these, so they need not pay. */
static bool only_launches(const struct pts_process *process)
{
	const char *name = pts_process_thread_name(process, process->pid);

	return !process->rank && pts_starts_ranks(name);
}

static uint64_t fingerprint(const struct pts_probes *probes, const struct pts_process *process)
{
	uint64_t sum = probes->additions;

	PTS_EACH(mapping, &process->space.live)
		sum = 31 * sum + mapping->start + (uintptr_t)mapping->object;
	return sum;
}

static void follow(struct pts_probes *probes, struct pts_process *process)
{
	const bool is_launcher = only_launches(process);
	bool is_new;

	probes->saw_rank |= process->rank != NULL;
	probes->saw_launcher |= is_launcher;
	if (process->ended || is_launcher)
		return;
	const uint64_t present = fingerprint(probes, process);
	struct pts_probed_process *probed =
		pts_table_obtain(&probes->processes, &process->number, sizeof(process->number),
				 sizeof(*probed), &is_new);

	if (!probed || probed->searched == present)
		return;
	if (is_new)
		*probed = (struct pts_probed_process){ process,
						       .reviewed_at = pts_clock_ns(CLOCK_MONOTONIC),
						       .sampled_ns = process->bill.sampled_ns };
	probed->searched = present;
	PTS_TABLE_EACH(struct pts_probe, probe, &probes->by_function)
		pts_probed_process_set(&probes->probing, probed, probe);
}

static void follow_all(struct pts_recorder *recorder)
{
	PTS_TABLE_EACH(struct pts_process, process, &recorder->processes.by_number)
		follow(recorder->probes, process);
}

void pts_probes_greet(struct pts_recorder *recorder, pid_t pid, bool is_starting)
{
	int64_t now = pts_clock_ns(CLOCK_MONOTONIC);

	if (!pts_probes_are_set(recorder->probes))
		return;
	pts_task_events_catch_up(&recorder->tasks, now);

	struct pts_process *process = pts_processes_find(&recorder->processes, pid);

	if (!process)
		return;
	if (!pts_task_events_are_open(&recorder->tasks))
		pts_procfs_refresh(process, now);
	follow(recorder->probes, process);

	struct pts_probed_process *probed = pts_table_find(
		&recorder->probes->processes, &process->number, sizeof(process->number));

	if (probed && is_starting)
		pts_probed_process_begin(probed);
	else if (probed)
		pts_probed_process_heed_switches(probed);
}

static void log_visits(struct pts_probes *probes)
{
	struct pts_bpf_ring *ring = &probes->probing.loader.visits;
	size_t size;

	pts_bpf_ring_begin(ring);
	for (const struct pts_probe_visit *visit; (visit = pts_bpf_ring_next(ring, &size));) {
		const struct pts_counting_placement *found =
			pts_table_find(&probes->probing.by_id, &visit->id, sizeof(visit->id));
		struct pts_probed_process *probed = found ? found->placement->owner : NULL;

		/* Before its first review it has no ration, but too little time to exceed one. */
		if (!probed || (probed->most_visits && probed->visits >= probed->most_visits))
			continue;
		probed->visits++;
		pts_probe_tally_log_visit(&found->placement->tally, visit, probes->clock_offset);
	}
	pts_bpf_ring_give_back(ring);
}

static void forget(struct pts_probes *probes, struct pts_probed_process *probed)
{
	pts_probed_process_clear(&probes->probing, probed, NULL);
	pts_table_remove(&probes->processes, probed);
}

static void remove_probe(struct pts_probes *probes, struct pts_probe *probe)
{
	log_visits(probes);
	PTS_TABLE_EACH(struct pts_probed_process, probed, &probes->processes)
		pts_probed_process_clear(&probes->probing, probed, probe);
	pts_probe_plans_release(&probe->plans);
	pts_table_remove(&probes->by_function, probe);
}

static void tell_of_limits(struct pts_node_log *log, struct pts_probe *probe)
{
	if (probe->refusal.text[0])
		pts_node_log_note(log, "Calls are missing: %s.", probe->refusal.text);
	if (probe->is_untimed)
		pts_node_log_note(log,
				  "Calls of %s are counted but not timed, as its exits could not "
				  "be found for sure; probe its caller for times.",
				  probe->plans.function);
}

/* The next order starts another. */
static void outlive_loader(struct pts_recorder *recorder)
{
	pts_node_log_note(&recorder->log,
			  "The loader of the probes died or stopped, so later calls are not "
			  "counted; if the kernel killed it, dmesg says why.");
	PTS_TABLE_EACH(struct pts_probed_process, probed, &recorder->probes->processes)
		forget(recorder->probes, probed);
	pts_probes_free(PTS_MOVE(recorder->probes));
}

void pts_probes_tick(struct pts_recorder *recorder, bool flushes)
{
	struct pts_probes *probes = recorder->probes;

	if (!probes)
		return;
	log_visits(probes);
	PTS_TABLE_EACH(struct pts_probed_process, probed, &probes->processes) {
		pts_probed_process_review(&probes->probing, probed);
		if (probed->process->ended)
			forget(probes, probed);
	}
	if (!pts_probes_are_set(probes))
		return;
	if (pts_probe_loader_is_lost(&probes->probing.loader)) {
		outlive_loader(recorder);
		return;
	}
	follow_all(recorder);
	if (!flushes)
		return;
	PTS_TABLE_EACH(struct pts_counting_placement, entry, &probes->probing.by_id)
		pts_probe_tally_log(&entry->placement->tally);
	PTS_TABLE_EACH(struct pts_probe, probe, &probes->by_function)
		tell_of_limits(&recorder->log, probe);
}

void pts_probes_hold(struct pts_probes *probes, enum pts_probe_hold hold, bool holds, int64_t at)
{
	if (!probes)
		return;
	struct pts_probing *probing = &probes->probing;
	uint64_t now = at - probes->clock_offset;
	uint64_t time = pts_probe_clock_at(probing->clock, now);
	uint64_t bits = (probing->clock & PTS_PROBE_HOLDS & ~hold) | (holds ? hold : 0);

	probing->clock = (bits ? time : now - time) << PTS_PROBE_HOLD_BITS | bits;
	PTS_TABLE_EACH(struct pts_counting_placement, entry, &probing->by_id)
		entry->placement->tally.slot->clock = probing->clock;
}

void pts_probes_conclude(struct pts_recorder *recorder)
{
	struct pts_probes *probes = recorder->probes;
	struct pts_err lack;

	if (!probes)
		return;
	pts_task_events_catch_up(&recorder->tasks, pts_clock_ns(CLOCK_MONOTONIC));
	PTS_TABLE_EACH(struct pts_probe, probe, &probes->by_function) {
		/* A node with the launcher alone cannot know. */
		if (probe->is_from_start && !probe->was_found &&
		    (probes->saw_rank || !probes->saw_launcher)) {
			pts_probe_plans_explain_lack(&probe->plans, &lack);
			pts_node_log_note(&recorder->log, "A probe was not set: %s.", lack.text);
		}
		tell_of_limits(&recorder->log, probe);
		remove_probe(probes, probe);
	}
}

static struct pts_probe *find(const struct pts_recorder *recorder, const char *function)
{
	return recorder->probes
		       ? pts_table_find(&recorder->probes->by_function, function, strlen(function))
		       : NULL;
}

/* A probe that has found nothing waits only where the program is still to come. */
static int judge(struct pts_probes *probes, struct pts_probe *probe, struct pts_err *said)
{
	if (probe->set && probe->refusal.text[0])
		pts_err_set(said, "but %s", probe->refusal.text);
	else if (probe->set && probe->is_untimed)
		pts_err_set(said, "calls are counted but not timed, as its exits are not certain");
	if (probe->set)
		return 0;
	if (!probe->was_found && probes->saw_launcher && !probes->saw_rank) {
		pts_err_set(said, "it waits for a rank that has the function");
		return 0;
	}
	if (probe->refusal.text[0])
		*said = probe->refusal;
	else
		pts_probe_plans_explain_lack(&probe->plans, said);
	remove_probe(probes, probe);
	return -ENOENT;
}

int pts_action_probe(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		     struct pts_err *said)
{
	struct pts_probe *probe = find(recorder, order->argument);

	(void)detail;
	if (!order->argument[0])
		return pts_fail(said, -EINVAL, "no function is named; name one");
	if (probe && probe->set && !probe->backed_off) {
		pts_err_set(said, "it was probed already");
		return 0;
	}
	if (probe && probe->backed_off) {
		remove_probe(recorder->probes, probe);
		probe = NULL;
	}
	bool was_waiting = probe;
	int rc = start_loader(recorder, said);

	rc = rc ?: add(recorder->probes, order->argument, strlen(order->argument), &probe, said);
	if (rc || order->is_old)
		return rc;
	pts_task_events_catch_up(&recorder->tasks, pts_clock_ns(CLOCK_MONOTONIC));
	follow_all(recorder);
	if (!was_waiting || probe->was_found)
		return judge(recorder->probes, probe, said);
	pts_err_set(said, "it waits already for a file that has the function");
	return 0;
}

int pts_action_unprobe(struct pts_recorder *recorder, const struct pts_order *order, FILE *detail,
		       struct pts_err *said)
{
	struct pts_probe *probe = find(recorder, order->argument);

	(void)detail;
	if (probe) {
		tell_of_limits(&recorder->log, probe);
		remove_probe(recorder->probes, probe);
	} else {
		pts_err_set(said, "%s was not probed", order->argument);
	}
	return 0;
}
