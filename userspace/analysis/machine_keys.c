#include "analysis/machine_keys.h"

#define ROUTE(field) offsetof(struct pts_route, field)
#define MACHINE(field) offsetof(struct pts_machine, field)
#define COLLECTIVE(kind) PTS_SECTION_CURVE, MACHINE(collectives[PTS_COLLECTIVE_##kind])

const struct pts_machine_key pts_route_keys[] = {
	{ "latency", PTS_QUANTITY_TIME, ROUTE(latency), "of a small message, without overhead" },
	{ "overhead", PTS_QUANTITY_TIME, ROUTE(overhead), "of a call, at either end" },
	{ "bandwidth", PTS_QUANTITY_BANDWIDTH, ROUTE(bandwidth), "sustained, each way" },
	{ "burst", PTS_QUANTITY_SIZE, ROUTE(burst), "passes at once after a pause" },
	{ "eager_limit", PTS_QUANTITY_SIZE, ROUTE(eager_limit),
	  "a larger send waits for its receive" },
	{ 0 },
};

static const struct pts_machine_key machine_keys[] = {
	{ "ranks", PTS_QUANTITY_COUNT, MACHINE(ranks), "that were measured" },
	{ "ranks_per_node", PTS_QUANTITY_COUNT, MACHINE(ranks_per_node),
	  "places a replay's ranks" },
	{ 0 },
};

static const struct pts_machine_key compute_keys[] = {
	{ "flop_rate", PTS_QUANTITY_FLOP_RATE, MACHINE(flop_rate),
	  "of one rank while all are busy" },
	{ "memory_bandwidth", PTS_QUANTITY_BYTE_RATE, MACHINE(memory_bandwidth), "likewise" },
	{ 0 },
};

static const struct pts_machine_key bsp_keys[] = {
	{ "g", PTS_QUANTITY_TIME_PER_BYTE, MACHINE(bsp_g), "while all ranks send and receive" },
	{ "l", PTS_QUANTITY_TIME, MACHINE(bsp_l), "of a superstep that moves next to nothing" },
	{ 0 },
};

const struct pts_machine_section pts_machine_sections[] = {
	{ "machine", PTS_SECTION_FIGURES, 0, machine_keys },
	{ "within", PTS_SECTION_FIGURES, MACHINE(within), pts_route_keys },
	{ "between", PTS_SECTION_FIGURES, MACHINE(between), pts_route_keys },
	{ "compute", PTS_SECTION_FIGURES, 0, compute_keys },
	{ "bsp", PTS_SECTION_FIGURES, 0, bsp_keys },
	{ "within.one_way", PTS_SECTION_ROUTE_CURVE, MACHINE(within) },
	{ "between.one_way", PTS_SECTION_ROUTE_CURVE, MACHINE(between) },
	{ "barrier", COLLECTIVE(BARRIER) },
	{ "bcast", COLLECTIVE(BCAST) },
	{ "reduce", COLLECTIVE(REDUCE) },
	{ "allreduce", COLLECTIVE(ALLREDUCE) },
	{ "allgather", COLLECTIVE(ALLGATHER) },
	{ "alltoall", COLLECTIVE(ALLTOALL) },
};
