/* Findings from the trends of the last seconds. docs/top.md gives the rules. */
#include "base/cleanup.h"
#include "top/picture.h"

#define LEAST_SHARE 0.05
#define LEAST_TREND_S 1.5
#define LEAST_UNEVEN_S 0.25
#define SERIAL_SHARE 0.98
#define FULL_LINK 0.8
#define FAULT_S 5e-6
#define UNSEEN_FAULT_S 2e-6
#define TIMEOUT_S 0.2
#define RECOVERY_S 3e-3
#define INFINIBAND_LOSS_S 1e-3

/* What all rules start from. */
struct court {
	struct pts_top_picture *picture;
	size_t ranks, nodes; /* That can be judged. */
	double least_mpi;
};

/* Gives the share of a rank's time that a cause costs it; with finding, also describes it. */
typedef double rank_rule(const struct court *court, const struct pts_top_rank *rank,
			 struct pts_top_finding *finding);

#define TREND(figure) fmax(rank->row->trend[PTS_RANK_##figure], 0)
#define NODE_TREND(figure) fmax(rank->status->head->trend[PTS_NODE_##figure], 0)
#define WHO pts_top_rank_label(rank).text
#define DESCRIBE(name, ...)                                                                        \
	do {                                                                                       \
		if (finding) {                                                                     \
			snprintf(finding->culprit, sizeof(finding->culprit), "%.255s", name);      \
			snprintf(finding->evidence, sizeof(finding->evidence), __VA_ARGS__);       \
		}                                                                                  \
	} while (0)

static bool can_be_judged(const struct pts_top_rank *rank)
{
	return rank->is_running && rank->row->trend_s >= LEAST_TREND_S;
}

static const char *own_function(const struct pts_top_rank *rank)
{
	return rank->hottest_own ? rank->hottest_own->name : "";
}

/* What it loses while it would have waited anyway is no gain. */
static double slack(const struct court *court, const struct pts_top_rank *rank)
{
	return TREND(MPI) - court->least_mpi;
}

static double contention(const struct court *court, const struct pts_top_rank *rank,
			 struct pts_top_finding *finding)
{
	double lost = TREND(DELAYED) - TREND(DELAYED_BY_JOB);
	bool is_quota = NODE_TREND(THROTTLED) >= lost / 2;
	const char *rival =
		is_quota ? "CPU quota" : pts_status_string(rank->status, rank->row->rival);

	(void)court;
	DESCRIBE(rival, "%s loses its CPU to %.64s for %.0f%% of the time", WHO,
		 *rival ? rival : "other processes", 100 * lost);
	return lost;
}

static double binding(const struct court *court, const struct pts_top_rank *rank,
		      struct pts_top_finding *finding)
{
	(void)court;
	DESCRIBE("", "%s waits for a CPU behind the job's own threads for %.0f%% of the time", WHO,
		 100 * TREND(DELAYED_BY_JOB));
	return TREND(DELAYED_BY_JOB);
}

static double memory_stall(const struct pts_top_rank *rank)
{
	return fmin(NODE_TREND(MEMORY_STALL), TREND(ASLEEP) + TREND(IN_KERNEL));
}

static double fault_time(const struct pts_top_rank *rank)
{
	double repeated = fmax(TREND(FAULTS) - TREND(GROWTH) / PTS_PAGE_BYTES, 0);
	bool sees_kernel =
		strcmp(pts_status_string(rank->status, rank->status->head->sampler), "timer") != 0;

	if (memory_stall(rank) >= LEAST_SHARE)
		return 0;
	return sees_kernel ? fmin(repeated * FAULT_S, TREND(IN_KERNEL))
			   : fmin(repeated * UNSEEN_FAULT_S, TREND(COMPUTE));
}

static double disk_time(const struct pts_top_rank *rank)
{
	if (!TREND(DISK_BYTES) || memory_stall(rank) >= LEAST_SHARE)
		return 0;
	return fmin(TREND(ASLEEP), NODE_TREND(IO_STALL));
}

static double memory_pressure(const struct court *court, const struct pts_top_rank *rank,
			      struct pts_top_finding *finding)
{
	DESCRIBE("", "%s is on %.64s, where tasks wait for memory %.0f%% of the time", WHO,
		 rank->node->watched->name, 100 * NODE_TREND(MEMORY_STALL));
	return memory_stall(rank) - slack(court, rank);
}

static double page_faults(const struct court *court, const struct pts_top_rank *rank,
			  struct pts_top_finding *finding)
{
	DESCRIBE("", "%s has %s page faults a second", WHO, pts_figure_count(TREND(FAULTS)).text);
	return fault_time(rank) - slack(court, rank);
}

static double io(const struct court *court, const struct pts_top_rank *rank,
		 struct pts_top_finding *finding)
{
	DESCRIBE("", "%s sleeps %.0f%% of the time, and moves %s/s to or from disk", WHO,
		 100 * TREND(ASLEEP), pts_figure_bytes(TREND(DISK_BYTES)).text);
	return disk_time(rank) - slack(court, rank);
}

static double small_messages(const struct court *court, const struct pts_top_rank *rank,
			     struct pts_top_finding *finding)
{
	double across_s = NODE_TREND(INFINIBAND_BYTES) > 0 ? 3e-6 : 25e-6;

	if (isnan(TREND(SMALL_MESSAGES))) /* An attached job's are not counted. */
		return 0;
	DESCRIBE("", "%s sends %s messages under 1 KiB a second", WHO,
		 pts_figure_count(TREND(SMALL_MESSAGES)).text);
	return fmin(TREND(SMALL_MESSAGES) * (court->nodes > 1 ? across_s : 1e-6),
		    court->least_mpi - TREND(DELAYED));
}

static bool has_full_link(const struct pts_top_rank *rank)
{
	return NODE_TREND(LINK_USE) >= FULL_LINK;
}

static double network_bandwidth(const struct court *court, const struct pts_top_rank *rank,
				struct pts_top_finding *finding)
{
	const char *link = pts_status_string(rank->status, rank->status->head->fullest_link);

	DESCRIBE(link, "%.64s of %.64s sends at %.0f%% of its capacity", link,
		 rank->node->watched->name, 100 * NODE_TREND(LINK_USE));
	return court->nodes > 1 && has_full_link(rank)
		       ? fmin(NODE_TREND(LINK_USE), court->least_mpi)
		       : 0;
}

static double network_loss(const struct court *court, const struct pts_top_rank *rank,
			   struct pts_top_finding *finding)
{
	double lost = NODE_TREND(TIMEOUTS) * TIMEOUT_S + NODE_TREND(RECOVERIES) * RECOVERY_S +
		      NODE_TREND(INFINIBAND_LOSSES) * INFINIBAND_LOSS_S;

	DESCRIBE("", "%.64s loses %.1f packets a second, with %.1f timeouts",
		 rank->node->watched->name, NODE_TREND(RETRANSMITS) + NODE_TREND(INFINIBAND_LOSSES),
		 NODE_TREND(TIMEOUTS));
	return court->nodes > 1 && !has_full_link(rank) ? fmin(lost, court->least_mpi) : 0;
}

static const struct rule {
	const char *kind;
	rank_rule *weigh;
	bool names_rank;
} rules[] = {
	{ "cpu-contention", contention, true },
	{ "binding", binding, true },
	{ "memory-pressure", memory_pressure, true },
	{ "page-faults", page_faults, true },
	{ "io", io, true },
	{ "small-messages", small_messages, true },
	{ "network-bandwidth", network_bandwidth, false },
	{ "network-loss", network_loss, false },
};

static struct pts_top_finding *add_finding(const struct court *court, const char *kind,
					   const struct pts_top_rank *rank, double share)
{
	struct pts_top_finding *finding = PTS_PUSH(&court->picture->findings);

	if (finding)
		*finding =
			(struct pts_top_finding){ kind, rank, rank->node, .share = fmin(share, 1) };
	return finding;
}

static void apply(const struct court *court, const struct rule *rule)
{
	const struct pts_top_rank *worst = NULL;
	double most = LEAST_SHARE;

	PTS_EACH(rank, &court->picture->ranks) {
		double share = can_be_judged(rank) ? rule->weigh(court, rank, NULL) : 0;

		if (share > most) {
			most = share;
			worst = rank;
		}
	}
	struct pts_top_finding *finding =
		worst ? add_finding(court, rule->kind, worst, most) : NULL;

	if (!finding)
		return;
	rule->weigh(court, worst, finding);
	if (!rule->names_rank)
		finding->rank = NULL;
}

/* Sleep counts as work. What other rules claim does not. */
static double work_of(const struct pts_top_rank *rank)
{
	return fmax(TREND(COMPUTE) + TREND(ASLEEP) - fault_time(rank) - disk_time(rank) -
			    memory_stall(rank),
		    0);
}

/* How far chance may lift the highest of so many sampled shares. Sleep is not sampled. */
static double noise_of(const struct court *court, const struct pts_top_rank *rank, double mean)
{
	double samples = TREND(SAMPLES) * fmax(rank->row->trend_s, rank->row->sampled_s);

	return fmax(1 - TREND(ASLEEP), 0) *
	       sqrt(2 * log((double)court->ranks) * fmax(mean * (1 - mean), 0) / fmax(samples, 1));
}

static void judge_evenness(const struct court *court)
{
	const struct pts_top_rank *rank = NULL;
	double sum = 0, most = 0, waiting = 0;

	PTS_EACH(other, &court->picture->ranks) {
		double work = can_be_judged(other) ? work_of(other) : 0;

		sum += work;
		waiting += can_be_judged(other) ? fmax(other->row->trend[PTS_RANK_MPI], 0) : 0;
		if (work > most) {
			most = work;
			rank = other;
		}
	}
	if (!rank || court->ranks < 2)
		return;
	double mean = sum / (double)court->ranks;
	/* Nobody is held up unless the others wait for longer than it does. */
	double gain = fmin(most - mean, waiting / (double)court->ranks - TREND(MPI));
	double sure = gain - noise_of(court, rank, mean);

	if (!(sure >= LEAST_SHARE && gain * rank->row->trend_s >= LEAST_UNEVEN_S))
		return;
	bool sleeps = TREND(ASLEEP) > TREND(COMPUTE);
	const char *function = sleeps ? "" : own_function(rank);
	struct pts_top_finding *finding =
		add_finding(court, most >= SERIAL_SHARE * sum ? "serial" : "imbalance", rank, gain);

	DESCRIBE(function, "%s %s %.0f%% of the time, the mean is %.0f%%%s%.255s", WHO,
		 sleeps ? "sleeps or works" : "works", 100 * most, 100 * mean,
		 *function ? "; most in " : "", function);
}

static int by_gain(const void *one, const void *other)
{
	const struct pts_top_finding *a = one, *b = other;

	return (a->share < b->share) - (a->share > b->share);
}

void pts_top_judge(struct pts_top_picture *picture)
{
	struct court court = { picture, .least_mpi = 1 };

	PTS_EACH(node, &picture->nodes)
		court.nodes += node->is_live && node->ranks;
	PTS_EACH(rank, &picture->ranks) {
		if (can_be_judged(rank)) {
			court.ranks++;
			court.least_mpi = fmin(court.least_mpi, TREND(MPI));
		}
	}
	picture->is_judged = court.ranks;
	for (size_t i = 0; i < PTS_COUNT(rules); i++)
		apply(&court, &rules[i]);
	if (picture->is_mpi)
		judge_evenness(&court);
	if (picture->findings.count)
		qsort(picture->findings.items, picture->findings.count,
		      sizeof(*picture->findings.items), by_gain);
}
