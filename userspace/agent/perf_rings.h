/* One perf ring buffer for each CPU, shared by all events that are opened through it. */
#ifndef PTS_AGENT_PERF_RINGS_H
#define PTS_AGENT_PERF_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct pts_perf_ring {
	int cpu, fd;
	struct perf_event_mmap_page *control;
	int64_t next_time; /* Of its first record, while it is read in order. */
	uint64_t position; /* What lies before it has been read. */
	void *unwrapped;   /* A copy of the record that runs over the ring's end. */
};

/* All zeros is a set without rings, on which nothing happens. */
struct pts_perf_rings {
	PTS_ARRAY(struct pts_perf_ring) rings;
	PTS_ARRAY(int) events;
	size_t data_size;
};

/*
 * The sizes are powers of two; the rings get the largest that the limit on locked memory allows.
 * Each ring's fd is readable when it is half full.
 */
PTS_MUST_CHECK int pts_perf_rings_open(struct pts_perf_rings *rings, size_t largest,
				       size_t smallest, struct pts_err *err);
void pts_perf_rings_release(struct pts_perf_rings *rings);

/* Opens the event on a thread and on all that the thread starts, stamped with CLOCK_MONOTONIC. */
PTS_MUST_CHECK int pts_perf_rings_follow(struct pts_perf_rings *rings, struct perf_event_attr event,
					 pid_t tid, struct pts_err *err);
/* Starts or stops the events from the first on, with all that have been inherited from them. */
void pts_perf_rings_enable(struct pts_perf_rings *rings, size_t first, bool is_on);
/* Closes so many events from the first on, and those that have been inherited from them. */
void pts_perf_rings_close_events(struct pts_perf_rings *rings, size_t first, size_t count);
/* Opens the event on a thread, 0 for the caller, and closes it again. */
int pts_perf_event_try(struct perf_event_attr event, pid_t tid, struct pts_err *err);

/* The record is valid until it is given back. */
typedef void pts_perf_taker(void *context, int cpu, const struct perf_event_header *record);

/* Reads all records, ring by ring, and gives them back. */
void pts_perf_rings_drain(struct pts_perf_rings *rings, pts_perf_taker *take, void *context);
/*
 * Reads the records before until, on the kernel's clock, in the order of time. A sample must
 * start with its ids and time, and any other record must end with its time.
 */
void pts_perf_rings_read_in_order(struct pts_perf_rings *rings, int64_t until, pts_perf_taker *take,
				  void *context);
bool pts_perf_rings_have_unread(const struct pts_perf_rings *rings);
void pts_perf_rings_give_back(struct pts_perf_rings *rings);

#endif
