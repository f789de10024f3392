/* A made-up job for generate.c: a stencil solver's program, its timing and its logs. */
#ifndef PTS_TESTS_BENCH_GENERATE_H
#define PTS_TESTS_BENCH_GENERATE_H

#include <limits.h>

#include "base/clock.h"
#include "recording/writer.h"
#include "symbolizer/elf_file.h"

#define FUNCTIONS 200
#define SITES 50
#define NEIGHBOURS 6
/* A step computes, posts the receives, sends, waits for all, computes, and joins a collective. */
#define CALLS_PER_STEP (2 * NEIGHBOURS + 2)
#define STEPS_PER_FLUSH 100
#define RATE_HZ 199
#define FIRST_PID 1000

/* From one non-blocking call's entry to the next's. */
#define POSTING_NS INT64_C(600)
#define INIT_NS (200 * PTS_NS_PER_MS)

/* The world, and its split into runs of `width` ranks and across them. */
enum comm {
	WORLD,
	ROW,
	COLUMN,
	COMMS
};

struct collective {
	const char *function;
	enum comm comm;
	int64_t bytes;
	bool has_root;
};

/* One rank's step, in true ns from the job's start. */
struct step {
	int64_t start, wait, waited, join, joined;
};

struct job {
	int64_t ranks, ranks_per_node, steps;
	int64_t width;	    /* Of the grid, whose rows and planes wrap into the next. */
	struct step *times; /* For each rank, those of the steps since the last flush. */
	char program[PATH_MAX], build_id[PTS_BUILD_ID_TEXT];
};

struct totals {
	int64_t calls, messages, bytes, samples;
};

struct node {
	struct pts_writer *log;
	int64_t index, first_rank, ranks;
	int64_t clock_offset, wall_error;
	double drift;
	int64_t flushed; /* On its own clock. */
};

/* The same for the same arguments, and below limit. */
int64_t noise(uint64_t first, uint64_t second, int64_t limit);

/* Direction d ^ 1 is the opposite of d. */
int64_t neighbour(const struct job *job, int64_t rank, int direction);
int64_t halo_bytes(int64_t step, int direction);
const struct collective *collective_of(int64_t step);
int64_t comm_leader(const struct job *job, enum comm comm, int64_t rank);
int64_t comm_size(const struct job *job, enum comm comm, int64_t rank);
struct step *step_of(const struct job *job, int64_t rank, int64_t step);
/* Fills job->times for a step, from the one before. */
void simulate_step(const struct job *job, int64_t step);

/* Copies this program into the folder, so that a later build leaves the recording its names. */
PTS_MUST_CHECK int install_program(struct job *job, const char *folder, struct pts_err *err);
void log_program(const struct job *job, struct pts_writer *log, int64_t time);
/* Sites count from 1. call is the place in a step. */
int64_t site_of(int64_t step, int call);
struct pts_site_row describe_site(int64_t site, int64_t time);
int64_t stack_of_site(int64_t site);
int64_t stack_of_function(int64_t function);

int64_t node_time(const struct node *node, int64_t time);
void log_rank_start(const struct job *job, const struct node *node, int64_t rank);
/* The steps from first up to end, and their counts as of now. */
void log_rank_steps(const struct job *job, const struct node *node, int64_t rank, int64_t first,
		    int64_t end, int64_t now, struct totals *totals);
void log_rank_end(const struct job *job, const struct node *node, int64_t rank);

/* These take times on the node's clock. */
void log_node_start(const struct node *node, int64_t time);
void log_node_flush(const struct node *node, int64_t from, int64_t to);
int64_t kernel_stack_of_sample(int64_t rank, int64_t sample);

#endif
