/*
 * Heat flow in a square plate with an array of heating elements, by explicit finite differences.
 * Each rank holds a band of rows. This is the program that scripts/demo profiles.
 *
 * Its flaw: the heater's power never changes, yet every step works it out again, and all of that
 * work falls to the rank that holds the heater. --cache-heater mends it; the result is the same.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SIZE = 512,
	STEPS = 800,
	STEPS_PER_CHECK = 20
};
enum {
	HEATER_TOP = 64,
	HEATER_LEFT = 192,
	HEATER_SIZE = 128,
	ELEMENTS = 8
};

typedef double row[SIZE + 2]; /* The first and last columns are the cold edge. */

struct band {
	int first, rows;  /* Rows 1 to rows are ours; row 1 is row first of the plate. */
	int above, below; /* Their ranks fill rows 0 and rows + 1. */
	row *now, *next;
	row *cached_power; /* NULL without --cache-heater. */
};

static row *allocate_rows(int count)
{
	row *rows = calloc(count + 2, sizeof(row));

	if (!rows) {
		perror("solver");
		exit(1);
	}
	return rows;
}

static bool is_heated(int y)
{
	return y >= HEATER_TOP && y < HEATER_TOP + HEATER_SIZE;
}

static double heater_power(int y, int x)
{
	const double pitch = (double)HEATER_SIZE / ELEMENTS;
	double power = 0;

	for (int i = 0; i < ELEMENTS; i++) {
		double dy = y - (HEATER_TOP + (i + 0.5) * pitch);

		for (int j = 0; j < ELEMENTS; j++) {
			double dx = x - (HEATER_LEFT + (j + 0.5) * pitch);

			power += 0.1 / (1 + dx * dx + dy * dy);
		}
	}
	return power;
}

static void add_heat(const struct band *band, row *field)
{
	for (int i = 1; i <= band->rows; i++) {
		int y = band->first + i - 1;

		if (!is_heated(y))
			continue;
		for (int x = HEATER_LEFT; x < HEATER_LEFT + HEATER_SIZE; x++) {
			if (band->cached_power)
				field[i][x] += band->cached_power[i][x];
			else
				field[i][x] += heater_power(y, x);
		}
	}
}

static void exchange_edges(const struct band *band)
{
	row *u = band->now;

	MPI_Sendrecv(u[1], SIZE + 2, MPI_DOUBLE, band->above, 0, u[band->rows + 1], SIZE + 2,
		     MPI_DOUBLE, band->below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(u[band->rows], SIZE + 2, MPI_DOUBLE, band->below, 1, u[0], SIZE + 2,
		     MPI_DOUBLE, band->above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void diffuse(struct band *band)
{
	row *u = band->now, *v = band->next;

	for (int i = 1; i <= band->rows; i++)
		for (int x = 1; x <= SIZE; x++)
			v[i][x] =
				(u[i][x] + u[i - 1][x] + u[i + 1][x] + u[i][x - 1] + u[i][x + 1]) *
				0.2;
	band->now = v;
	band->next = u;
}

static double peak_temperature(const struct band *band)
{
	double peak = 0;

	for (int i = 1; i <= band->rows; i++)
		for (int x = 1; x <= SIZE; x++)
			if (band->now[i][x] > peak)
				peak = band->now[i][x];
	MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
	return peak;
}

static double solve(int rank, int ranks, bool cache_heater)
{
	struct band band = {
		.first = SIZE * rank / ranks,
		.rows = SIZE * (rank + 1) / ranks - SIZE * rank / ranks,
		.above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
		.below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL,
	};
	double peak = 0;

	band.now = allocate_rows(band.rows);
	band.next = allocate_rows(band.rows);
	/* At room temperature throughout, which also keeps subnormal numbers out of the field. */
	for (int i = 1; i <= band.rows; i++)
		for (int x = 1; x <= SIZE; x++)
			band.now[i][x] = 20;
	if (cache_heater) {
		row *power = allocate_rows(band.rows);

		add_heat(&band, power);
		band.cached_power = power;
	}
	for (int step = 1; step <= STEPS; step++) {
		exchange_edges(&band);
		diffuse(&band);
		add_heat(&band, band.now);
		if (step % STEPS_PER_CHECK == 0)
			peak = peak_temperature(&band);
	}
	free(band.now);
	free(band.next);
	free(band.cached_power);
	return peak;
}

int main(int argc, char **argv)
{
	bool cache_heater = argc == 2 && strcmp(argv[1], "--cache-heater") == 0;
	int rank, ranks;

	if (argc > 1 && !cache_heater) {
		fputs("usage: solver [--cache-heater]\n", stderr);
		return 2;
	}
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	double peak = solve(rank, ranks, cache_heater);

	if (rank == 0)
		printf("Peak temperature after %d steps: %.6f\n", STEPS, peak);
	MPI_Finalize();
	return 0;
}
