#include <string.h>

#include "base/clock.h"
#include "gauge/abi/gauge.h"
#include "gauge/protocol.h"
#include "gauge/speed.h"

/* Leaves a third of 20 s to the launcher, and to the last call of each phase. */
#define MEASURING_S 13
#define NODE_MEMORY (192 << 20) /* More than the caches hold. */
#define LEAST_CPU_SHARE 0.7

#define FIND_CALL(name) gauge->name = (__typeof__(gauge->name))dlsym(library, "MPI_" #name);

static void join(struct pts_gauge *gauge, void *library)
{
	PTS_GAUGE_CALLS(FIND_CALL)
	gauge->world = PTS_MPI_HANDLE(library, MPI_COMM_WORLD, "ompi_mpi_comm_world");
	gauge->byte = PTS_MPI_HANDLE(library, MPI_BYTE, "ompi_mpi_byte");
	gauge->real = PTS_MPI_HANDLE(library, MPI_DOUBLE, "ompi_mpi_double");
	gauge->sum = PTS_MPI_HANDLE(library, MPI_SUM, "ompi_mpi_op_sum");
	gauge->max = PTS_MPI_HANDLE(library, MPI_MAX, "ompi_mpi_op_max");
	gauge->end = pts_gauge_now() + MEASURING_S;
	gauge->Init(NULL, NULL);
	gauge->Comm_rank(gauge->world, &gauge->rank);
	gauge->Comm_size(gauge->world, &gauge->size);
}

struct place {
	int first_of_node, ranks_of_node;
};

/* Leaves the place of every rank in gauge->in. */
static const struct place *find_places(const struct pts_gauge *gauge, MPI_Info no_info)
{
	struct place own = { gauge->rank };
	MPI_Comm node;

	gauge->Comm_split_type(gauge->world, MPI_COMM_TYPE_SHARED, gauge->rank, no_info, &node);
	gauge->Comm_size(node, &own.ranks_of_node);
	gauge->Bcast(&own.first_of_node, sizeof(int), gauge->byte, 0, node);
	gauge->Allgather(&own, sizeof(own), gauge->byte, gauge->in, sizeof(own), gauge->byte,
			 gauge->world);
	return (const void *)gauge->in;
}

static void measure_routes(const struct pts_gauge *gauge, const struct place *places,
			   struct pts_machine *machine)
{
	int neighbour = 0, its_first = 0, stranger = 0;

	for (int rank = gauge->size - 1; rank >= 0; rank--) {
		if (places[rank].first_of_node != rank) {
			neighbour = rank;
			its_first = places[rank].first_of_node;
		}
		if (places[rank].first_of_node)
			stranger = rank;
		if (places[rank].ranks_of_node > machine->ranks_per_node)
			machine->ranks_per_node = places[rank].ranks_of_node;
	}
	if (stranger)
		pts_gauge_route(gauge, 0, stranger, &machine->between);
	if (neighbour)
		pts_gauge_route(gauge, its_first, neighbour, &machine->within);
}

/* Means over the ranks. Returns the share of a CPU that a rank had meanwhile. */
static double measure_speed(const struct pts_gauge *gauge, struct pts_machine *machine)
{
	const size_t bytes = (size_t)fmax((double)NODE_MEMORY / machine->ranks_per_node, 6 << 20);
	PTS_AUTO(memory) double *memory = malloc(bytes);
	double own[3], sums[3];

	for (size_t i = 0; memory && i < bytes / sizeof(double); i++)
		memory[i] = 1;
	gauge->Barrier(gauge->world);

	const int64_t cpu = pts_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const double start = pts_gauge_now();

	own[0] = memory ? pts_gauge_memory_bandwidth(memory, bytes) : NAN;
	own[1] = pts_gauge_flop_rate();
	own[2] = pts_seconds(pts_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu) /
		 (pts_gauge_now() - start);
	gauge->Allreduce(own, sums, 3, gauge->real, gauge->sum, gauge->world);
	machine->memory_bandwidth = sums[0] / gauge->size;
	machine->flop_rate = sums[1] / gauge->size;
	return sums[2] / gauge->size;
}

static void send_lines(char *text)
{
	int left = 0;

	for (const char *byte = text; *byte; byte++)
		left += *byte == '\n';
	while (left--) {
		const char *line = strsep(&text, "\n");

		for (int copy = 0; copy < PTS_GAUGE_COPIES; copy++) {
			printf(PTS_GAUGE_LINE "%d %zu:%s\n", left, strlen(line), line);
			fflush(stdout);
		}
	}
}

static void tell(const struct pts_machine *machine, double cpu_share)
{
	static char text[1 << 15];
	FILE *out = fmemopen(text, sizeof(text) - 1, "w");

	if (!out)
		return;
	if (cpu_share < LEAST_CPU_SHARE)
		fprintf(out,
			"; Warning: a rank had only %.0f%% of a CPU, so these times may be far too "
			"long.\n; Calibrate on idle nodes, with no more ranks than cores.\n",
			100 * cpu_share);
	pts_machine_write(machine, out);
	fclose(out);
	send_lines(text);
}

int main(void)
{
	static _Alignas(4096) char buffers[2][PTS_GAUGE_BUFFER];
	struct pts_gauge gauge = { .out = buffers[0], .in = buffers[1] };
	struct pts_machine machine = pts_machine_unknown();
	void *library = pts_open_mpi_library();

	if (!library) {
		puts(PTS_GAUGE_FAULT "the library of the launcher's MPI is not found; add its "
				     "folder to LD_LIBRARY_PATH");
		return 0;
	}
	memset(buffers, 0, sizeof(buffers));
	join(&gauge, library);
	machine.ranks = gauge.size;

	MPI_Info no_info = PTS_MPI_HANDLE(library, MPI_INFO_NULL, "ompi_mpi_info_null");

	measure_routes(&gauge, find_places(&gauge, no_info), &machine);

	const double cpu_share = measure_speed(&gauge, &machine);

	if (gauge.size > 1)
		pts_gauge_collectives(&gauge, &machine);
	if (!gauge.rank)
		tell(&machine, cpu_share);
	return gauge.Finalize();
}
