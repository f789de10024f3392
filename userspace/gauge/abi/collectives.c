/* What all ranks do together. Every choice rests on figures that all share, or they would part. */
#include "gauge/abi/gauge.h"

#define SMALL 8
#define LARGEST (1 << 20)
#define SIZE_S 0.03 /* For the repeats of one size. */
#define KIND_S 0.5
#define LONGEST_CALL_S 0.06

enum {
	EMPTY_SUPERSTEP = PTS_COLLECTIVES,
	FULL_SUPERSTEP,
};

/* bytes go to each rank in an all-to-all. */
static void call(const struct pts_gauge *gauge, int kind, int bytes)
{
	const int reals = bytes / (int)sizeof(double), size = gauge->size;
	char *out = gauge->out, *in = gauge->in;

	if (kind == PTS_COLLECTIVE_BCAST)
		gauge->Bcast(in, bytes, gauge->byte, 0, gauge->world);
	if (kind == PTS_COLLECTIVE_REDUCE)
		gauge->Reduce(out, in, reals, gauge->real, gauge->sum, 0, gauge->world);
	if (kind == PTS_COLLECTIVE_ALLREDUCE)
		gauge->Allreduce(out, in, reals, gauge->real, gauge->sum, gauge->world);
	if (kind == PTS_COLLECTIVE_ALLGATHER)
		gauge->Allgather(out, bytes, gauge->byte, in, bytes, gauge->byte, gauge->world);
	if (kind == PTS_COLLECTIVE_ALLTOALL || kind == FULL_SUPERSTEP)
		gauge->Alltoall(out, bytes, gauge->byte, in, bytes, gauge->byte, gauge->world);
	if (kind == EMPTY_SUPERSTEP)
		gauge->Sendrecv(out, bytes, gauge->byte, (gauge->rank + 1) % size, 0, in, bytes,
				gauge->byte, (gauge->rank + size - 1) % size, 0, gauge->world,
				MPI_STATUS_IGNORE);
	if (kind == PTS_COLLECTIVE_BARRIER || kind >= PTS_COLLECTIVES)
		gauge->Barrier(gauge->world);
}

struct lateness {
	double deadline;
	bool for_kind, for_all; /* As all ranks have agreed. */
};

/* The median of the slowest rank's times. Finding the slowest also lines the ranks up again. */
static double time_calls(const struct pts_gauge *gauge, int kind, int bytes, double seconds,
			 struct lateness *late)
{
	struct pts_timings timings = { 101, pts_gauge_allow(gauge, seconds) };
	double worst[4];

	do {
		const double start = pts_gauge_now();

		call(gauge, kind, bytes);

		const double end = pts_gauge_now();
		/* The first calls may connect, and use up a burst. */
		const bool has_enough = timings.count >= 2 && end > timings.deadline;
		const double own[4] = { end - start, has_enough, end > late->deadline,
					end > gauge->end };

		gauge->Allreduce(own, worst, 4, gauge->real, gauge->max, gauge->world);
		pts_timings_add(&timings, worst[0]);
		late->for_kind = worst[2];
		late->for_all = worst[3];
	} while (!worst[1] && !late->for_kind && timings.count < timings.wanted);
	return pts_timings_median(&timings);
}

/* The most bytes for a call of this kind that fit the buffers and will take about seconds. */
static double affordable(const struct pts_machine *machine, int kind, double seconds)
{
	const double bandwidth = fmin(machine->within.bandwidth, machine->between.bandwidth);
	const double share = seconds * bandwidth / machine->ranks_per_node;

	if (kind == PTS_COLLECTIVE_ALLGATHER || kind == PTS_COLLECTIVE_ALLTOALL)
		return fmin(share / (machine->ranks - 1),
			    (double)PTS_GAUGE_BUFFER / machine->ranks);
	return share / log2(machine->ranks);
}

static void measure_kind(const struct pts_gauge *gauge, int kind, struct pts_machine *machine,
			 struct lateness *late)
{
	const double largest = fmin(affordable(machine, kind, LONGEST_CALL_S), LARGEST);
	const int copies = kind == PTS_COLLECTIVE_ALLTOALL ? gauge->size : 1;
	int bytes = kind == PTS_COLLECTIVE_BARRIER ? 0 : SMALL;
	double seconds = 1e-4;

	late->deadline = pts_gauge_allow(gauge, KIND_S);
	do {
		const double plausible = 10 * seconds;

		seconds = time_calls(gauge, kind, bytes, SIZE_S, late);
		/* Ranks that lack a CPU by turns soon fall out of that step. */
		for (int retry = 0; retry < 2 && seconds > plausible && !late->for_kind; retry++)
			seconds = fmin(seconds, time_calls(gauge, kind, bytes, SIZE_S, late));
		pts_gauge_add_point(&machine->collectives[kind], (double)bytes * copies, seconds);
		bytes *= bytes < 4096 ? 8 : 4;
	} while (bytes && bytes <= largest && !late->for_kind);
}

static void measure_bsp(const struct pts_gauge *gauge, struct pts_machine *machine,
			struct lateness *late)
{
	const int bytes = (int)fmax(affordable(machine, PTS_COLLECTIVE_ALLTOALL, 0.02), 1);

	late->deadline = pts_gauge_allow(gauge, 1.2);
	machine->bsp_l = time_calls(gauge, EMPTY_SUPERSTEP, SMALL, 0.1, late);
	if (late->for_all)
		return;

	const double seconds = time_calls(gauge, FULL_SUPERSTEP, bytes, 0.25, late);

	if (seconds > machine->bsp_l)
		machine->bsp_g = (seconds - machine->bsp_l) / bytes / (gauge->size - 1);
}

void pts_gauge_collectives(const struct pts_gauge *gauge, struct pts_machine *machine)
{
	struct lateness late = { 0 };

	measure_bsp(gauge, machine, &late);
	for (int kind = 0; kind < PTS_COLLECTIVES && !late.for_all; kind++)
		measure_kind(gauge, kind, machine, &late);
}
