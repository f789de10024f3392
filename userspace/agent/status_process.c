/* One process's row of the status. */
#include <sys/param.h>

#include "agent/attached.h"
#include "agent/procfs.h"
#include "agent/status_parts.h"

/* An old job has few samples. Older ones are kept until there are so many, or they are so old. */
#define WANTED_SAMPLES 50
#define OLDEST_SAMPLE_NS (120 * PTS_NS_PER_S)
/* Below this share of the last interval on a CPU, a rank outside MPI counts as off it. */
#define MOSTLY_RUNNING 0.5

/* Weights of the samples. All but the first are of the main thread. */
struct weights {
	double all, main, in_mpi, in_kernel;
	int main_count;
};

static double part(double some, double whole)
{
	return whole > 0 ? fmin(some / whole, 1) : 0;
}

static struct weights weigh(const struct pts_glimpses *glimpses)
{
	struct weights sum = { 0 };

	PTS_EACH(sample, &glimpses->samples) {
		double weight = (double)sample->weight_ns;

		sum.all += weight;
		if (sample->tid != glimpses->main_tid)
			continue;
		sum.main_count++;
		sum.main += weight;
		sum.in_mpi += sample->site ? weight : 0;
		sum.in_kernel += !sample->site && sample->in_kernel ? weight : 0;
	}
	return sum;
}

static bool is_sparse(const struct pts_recorder *recorder)
{
	const struct pts_governor *governor = &recorder->costs.governor;

	return governor->settings.rate_hz / governor->samples.factor < WANTED_SAMPLES;
}

static void keep_recent_samples(struct pts_glimpses *glimpses, struct pts_watched *watched,
				int64_t now, bool is_thinned)
{
	size_t count = glimpses->samples.count;
	int64_t since = watched->time;

	if (is_thinned)
		since = MIN(since,
			    count > WANTED_SAMPLES
				    ? glimpses->samples.items[count - WANTED_SAMPLES - 1].time
				    : watched->sampled_since);
	watched->sampled_since = MAX(since, now - OLDEST_SAMPLE_NS);
	pts_glimpses_forget(glimpses, watched->sampled_since);
}

static pts_status_text name_call(struct pts_status_turn *turn, const struct pts_process *process,
				 uint32_t site)
{
	char name[PTS_CALL_NAME_SIZE] = "";
	const struct pts_attached_site *seen =
		process->attached ? pts_attached_site(process->attached, site) : NULL;

	if (seen)
		return pts_status_add_text(turn->draft, seen->function.text);
	if (site && process->rank)
		pts_rank_reader_call_name(process->rank, site, name);
	return pts_status_add_text(turn->draft, name);
}

static struct pts_status_place place_in(struct pts_status_turn *turn, uint32_t object,
					uint64_t address)
{
	pts_table_obtain(&turn->objects, &object, sizeof(object), 1, NULL);
	return (struct pts_status_place){ address, object };
}

static struct pts_status_place place_of_site(struct pts_status_turn *turn,
					     struct pts_process *process, uint32_t site)
{
	struct pts_code code = { 0 };

	if (!site)
		return (struct pts_status_place){ 0 };
	pts_process_locate(process, pts_rank_reader_site_pc(process->rank, site), turn->now, &code);
	struct pts_status_place place =
		place_in(turn, pts_objects_id(&process->all->objects, code.owner), code.address);

	place.call = name_call(turn, process, site);
	return place;
}

/* Takes samples at equal steps of their summed weight, so that all spots weigh the same. */
static uint32_t add_spots(struct pts_status_turn *turn, const struct pts_process *process,
			  double weight)
{
	uint32_t wanted = MIN(process->glimpses.samples.count, turn->spots_per_rank), added = 0;
	struct pts_status_place *spots =
		wanted && weight > 0 ? PTS_EXTEND(&turn->draft->spots, wanted) : NULL;
	double passed = 0;

	if (!spots)
		return 0;
	PTS_EACH(sample, &process->glimpses.samples) {
		passed += (double)sample->weight_ns;
		for (; added < wanted && (added + 0.5) * weight / wanted < passed; added++) {
			if (sample->site)
				spots[added].call = name_call(turn, process, sample->site);
			else if (sample->has_stack)
				spots[added] = place_in(turn, sample->object, sample->address);
		}
	}
	return wanted;
}

/* Without eBPF: the share of a rank's waits for a CPU that the job's binding explains. */
static double crowding(const struct pts_process *process)
{
	int sharers = 0, cpus = CPU_COUNT(&process->cpus);

	PTS_TABLE_EACH(struct pts_process, other, &process->all->by_number)
		sharers += pts_process_is_rank(other) && !other->ended &&
			   CPU_EQUAL(&other->cpus, &process->cpus);
	return sharers > cpus ? 1 - (double)cpus / sharers : 0;
}

static void add_delays(struct pts_status_turn *turn, struct pts_process *process, double wall_ns,
		       struct pts_status_rank *row)
{
	struct pts_glimpses *glimpses = &process->glimpses;
	const struct pts_glimpsed_sums *sums = &glimpses->sums;
	bool sees_rivals = turn->recorder->sampler.kind->sees_other_processes;
	double delayed =
		part((double)(sees_rivals ? sums->delayed_ns : sums->preempted_ns), wall_ns);
	double by_job = part((double)sums->delayed_by_job_ns, wall_ns);

	if (!sees_rivals && delayed > 0.01)
		by_job = fmin(delayed, crowding(process));
	row->last[PTS_RANK_DELAYED] = (float)delayed;
	row->last[PTS_RANK_DELAYED_BY_JOB] = (float)by_job;
	row->rival =
		pts_status_add_text(turn->draft, sees_rivals ? glimpses->rival : turn->bystander);
	glimpses->rival_lead_ns /= 2;
}

/*
 * The process's clock gives its CPU time exactly, and samples divide it. A sleep is told only when
 * it ends, so what is unexplained counts for where the thread is now.
 */
static void add_shares(const struct pts_glimpsed_sums *sums, const struct weights *weights,
		       double wall_ns, bool in_one_call, struct pts_status_rank *row)
{
	float *last = row->last;
	bool is_in_mpi = row->site.call;
	double on =
		fmin(last[PTS_RANK_CPUS] * (weights->all ? weights->main / weights->all : 1), 1);
	double off_ns = (1 - on) * wall_ns;
	double told_ns = (double)(sums->off_in_mpi_ns + sums->off_outside_ns);
	double untold_ns = fmax(off_ns - told_ns, 0);
	double off_in_mpi = part((double)sums->off_in_mpi_ns + (is_in_mpi ? untold_ns : 0),
				 told_ns + untold_ns);
	double on_in_mpi = weights->main ? weights->in_mpi / weights->main : is_in_mpi;

	if (in_one_call)
		on_in_mpi = off_in_mpi = 1;
	last[PTS_RANK_COMPUTE] = (float)(on * (1 - on_in_mpi));
	last[PTS_RANK_MPI] = (float)(on * on_in_mpi + (1 - on) * off_in_mpi);
	last[PTS_RANK_OFF_CPU] = (float)((1 - on) * (1 - off_in_mpi));
	last[PTS_RANK_IN_KERNEL] = (float)(on * part(weights->in_kernel, weights->main));
	last[PTS_RANK_ASLEEP] = (float)fmax(
		last[PTS_RANK_OFF_CPU] - part((double)sums->preempted_outside_ns, wall_ns), 0);
	if (!is_in_mpi)
		row->state = last[PTS_RANK_OFF_CPU] > MOSTLY_RUNNING ? PTS_STATE_OFF_CPU
								     : PTS_STATE_COMPUTING;
}

static float rate(uint64_t now, uint64_t before, double seconds)
{
	return (float)(fmax((double)(int64_t)(now - before), 0) / seconds);
}

/* From an instant in the last interval until now. A freeze that has ended began before it. */
static int64_t frozen_ns(const struct pts_status_turn *turn, int64_t from)
{
	const struct pts_freeze *freeze = &turn->recorder->freeze;

	return pts_is_frozen(freeze) ? turn->now - MAX(freeze->since, from)
				     : MAX(freeze->thawed_at - from, 0);
}

/* Returns whether the main thread has been in one call for the whole interval. */
static bool add_mpi(struct pts_status_turn *turn, struct pts_process *process,
		    struct pts_watched *watched)
{
	const struct pts_rank_glance now = pts_rank_reader_glance(process->rank),
				     *before = &watched->glance;
	struct pts_status_rank *row = &watched->row;
	double seconds = pts_seconds(turn->now - watched->time);

	if (now.site != before->site || now.calls != before->calls ||
	    now.entered != before->entered) {
		watched->in_call_since = now.entered ?: turn->now;
		watched->frozen_in_call_ns = 0;
	}
	watched->frozen_in_call_ns +=
		frozen_ns(turn, MAX(watched->in_call_since, turn->recorder->status.written));
	process->glimpses.main_tid = (int32_t)now.main_tid ?: process->pid;
	row->world = now.world;
	row->rank = pts_rank_reader_world_rank(process->rank);
	row->world_size = pts_rank_reader_world_size(process->rank);
	row->site = place_of_site(turn, process, now.site);
	row->peer = now.peer;
	row->call_is_timed = now.entered != 0;
	row->call_s = (float)pts_seconds(
		MAX(turn->now - watched->in_call_since - watched->frozen_in_call_ns, 0));
	row->last[PTS_RANK_CALLS] = rate(now.calls, before->calls, seconds);
	row->last[PTS_RANK_MESSAGES] = rate(now.messages, before->messages, seconds);
	row->last[PTS_RANK_MESSAGE_BYTES] = rate(now.bytes, before->bytes, seconds);
	row->last[PTS_RANK_SMALL_MESSAGES] = rate(now.small_messages, 0, seconds);
	watched->glance = now;
	return now.site && watched->in_call_since <= watched->time;
}

/* Its latest sample tells where it is. Nothing counts its calls. */
static void add_attached(struct pts_status_turn *turn, const struct pts_process *process,
			 struct pts_status_rank *row)
{
	const struct pts_attached_rank *rank = process->attached;
	const struct pts_thread *thread =
		pts_table_find(&process->threads, &process->pid, sizeof(process->pid));
	const struct pts_attached_site *site =
		pts_attached_site(rank, thread ? thread->seen.site : 0);

	row->world = (uint64_t)rank->row.world;
	row->rank = (int32_t)rank->row.world_rank;
	row->world_size = (int32_t)MAX(rank->row.world_size, rank->row.world_rank + 1);
	row->site = (struct pts_status_place){ 0 };
	if (site) {
		row->site = place_in(turn, site->object, site->address);
		row->site.call = name_call(turn, process, thread->seen.site);
	}
	row->last[PTS_RANK_CALLS] = row->last[PTS_RANK_MESSAGES] = NAN;
	row->last[PTS_RANK_MESSAGE_BYTES] = row->last[PTS_RANK_SMALL_MESSAGES] = NAN;
}

static void add_counts(const struct pts_glimpsed_sums *sums, double seconds,
		       struct pts_status_rank *row)
{
	for (int i = 0; i < PTS_MAX_COUNTERS; i++)
		row->counts[i] =
			sums->known >> i & 1 ? (float)((double)sums->counts[i] / seconds) : NAN;
	row->scaled = (uint32_t)sums->scaled;
}

/* One that has only just been resumed has no samples yet to divide its time by. */
static bool counts_as_paused(const struct pts_process *process, int64_t now, int64_t interval_ns)
{
	return pts_process_is_paused(process) ||
	       pts_process_recorded_ns(process, now, interval_ns) <
		       MIN(interval_ns, PTS_SHORTEST_INTERVAL_NS);
}

void pts_status_of_process(struct pts_status_turn *turn, struct pts_process *process,
			   struct pts_watched *watched)
{
	struct pts_glimpses *glimpses = &process->glimpses;
	struct pts_status_rank *row = &watched->row;

	if (!watched->time) {
		watched->time = watched->sampled_since = MIN(process->start, turn->now - 1);
		glimpses->main_tid = process->pid;
		watched->cpu_ns = process->older_cpu_ns;
		row->pid = process->pid;
		row->rank = row->peer = -1;
	}
	int64_t thawed_at = turn->recorder->freeze.thawed_at;
	/* One that has only just been thawed has nothing to show yet. */
	bool is_frozen = pts_is_frozen(&turn->recorder->freeze) ||
			 (thawed_at && turn->now - thawed_at < PTS_SHORTEST_INTERVAL_NS);

	if (!is_frozen)
		watched->time = MAX(watched->time, thawed_at);
	double wall_ns = (double)(turn->now - watched->time), seconds = wall_ns / PTS_NS_PER_S;
	int64_t cpu_ns = MAX(pts_procfs_process_clock(process->pid), watched->cpu_ns);

	snprintf(watched->name, sizeof(watched->name), "%s",
		 pts_process_thread_name(process, process->pid));
	memcpy(row->last, watched->statistics, sizeof(row->last));
	row->last[PTS_RANK_CPUS] = (float)((double)(cpu_ns - watched->cpu_ns) / wall_ns);
	row->state = PTS_STATE_IN_MPI;
	bool in_one_call = process->rank && add_mpi(turn, process, watched);

	if (process->attached)
		add_attached(turn, process, row);
	keep_recent_samples(glimpses, watched, turn->now, is_sparse(turn->recorder));
	const struct weights weights = weigh(glimpses);

	row->sampled_s = (float)pts_seconds(turn->now - watched->sampled_since);
	row->last[PTS_RANK_SAMPLES] = (float)weights.main_count / row->sampled_s;
	row->spot_count = add_spots(turn, process, weights.all);
	add_shares(&glimpses->sums, &weights, wall_ns, in_one_call, row);
	add_delays(turn, process, wall_ns, row);
	add_counts(&glimpses->sums, seconds, row);
	row->trend_s = (float)pts_status_follow(row->trend, row->last, PTS_RANK_FIGURES,
						row->trend_s, seconds);
	if (counts_as_paused(process, turn->now, turn->now - watched->time))
		row->state = PTS_STATE_PAUSED;
	if (is_frozen)
		row->state = PTS_STATE_FROZEN;
	/* A trend starts afresh after a standstill, and after the start, which is no guide. */
	if (!glimpses->since || row->state > PTS_STATE_OFF_CPU)
		row->trend_s = 0;
	glimpses->sums = (struct pts_glimpsed_sums){ 0 };
	glimpses->since = watched->time = turn->now;
	watched->cpu_ns = cpu_ns;
}
