/*
 * What the timer sampler in a process shares with the agent: a pool of cells, one for each sample.
 * The process sends the memory's descriptor to a socket that only an agent with this sampler has.
 */
#ifndef PTS_TIMER_SHARED_H
#define PTS_TIMER_SHARED_H

#include "mpi-shim/link.h"
#include "symbolizer/registers.h"

#define PTS_TIMER_MAGIC                                                                            \
	UINT64_C(0x32726d6974737470) /* "ptstimr2": the message, and the layout.                   \
				      */
#define PTS_TIMER_MOST_CELLS 4096
#define PTS_TIMER_PAGE 4096
#define PTS_TIMER_NEAR_BYTES (17 * PTS_TIMER_PAGE) /* Of stack from the stack pointer up. */
#define PTS_TIMER_FAR_PAGES 15
#define PTS_TIMER_WISHES 64
#define PTS_TIMER_WANTED_PAGES 48

enum pts_timer_cell_phase {
	PTS_TIMER_FREE,
	PTS_TIMER_FILLING,
	PTS_TIMER_FULL,
};

struct pts_timer_piece {
	uint64_t address, size;
};

struct pts_timer_sample {
	int64_t time, cpu_clock_ns;
	int64_t weight_ns; /* 0 marks the end of the thread, and comes with no stack. */
	int64_t cost_ns;   /* Of the handler. */
	int64_t sleeps;	   /* Voluntary context switches, ever. */
	uint32_t tid;	   /* In the process's own PID namespace. */
	int32_t cpu;
	uint32_t state; /* The low half of the thread's MPI state word. */
	uint32_t piece_count;
	char name[16];
	struct pts_registers registers;
	struct pts_timer_piece pieces[1 + PTS_TIMER_FAR_PAGES];
};

struct pts_timer_cell {
	_Alignas(PTS_TIMER_PAGE) struct pts_timer_sample sample;
	uint8_t bytes[PTS_TIMER_NEAR_BYTES + PTS_TIMER_FAR_PAGES * PTS_TIMER_PAGE]; /* In turn. */
};

/* Further pages of a thread's stack that the unwinder has missed. 0 marks a free place. */
struct pts_timer_wish {
	uint64_t tid;
	uint64_t pages[PTS_TIMER_WANTED_PAGES];
};

/* A handler takes the first free cell, so few are ever touched. */
struct pts_timer_memory {
	uint64_t lost;	   /* Samples that found no cell, ever. */
	int64_t period_ns; /* The agent's, for all timers. 0 at first. */
	uint32_t paused;   /* The agent's too: ticks are to be ignored. */
	uint8_t phases[PTS_TIMER_MOST_CELLS];
	struct pts_timer_wish wishes[PTS_TIMER_WISHES]; /* By tid, modulo their number. */
	struct pts_timer_cell cells[];
};

static inline size_t pts_timer_cell_count(size_t size)
{
	size_t header = sizeof(struct pts_timer_memory);
	size_t count = size > header ? (size - header) / sizeof(struct pts_timer_cell) : 0;

	return count < PTS_TIMER_MOST_CELLS ? count : PTS_TIMER_MOST_CELLS;
}

static inline socklen_t pts_timer_address(const char *job, struct sockaddr_un *address)
{
	char name[64];

	snprintf(name, sizeof(name), "%.50s-timer", job);
	return pts_link_address(name, address);
}

#endif
