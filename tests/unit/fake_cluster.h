/*
 * A job on several nodes whose clocks are wrong in known ways. Node n is "node<n>" and has rank n;
 * the launcher is on node 0. Times given here are true ones, in ns since the job started.
 */
#ifndef PTS_TESTS_FAKE_CLUSTER_H
#define PTS_TESTS_FAKE_CLUSTER_H

#include "base/array.h"
#include "fake_recording.h"

#define FAKE_MAX_NODES 64
#define FAKE_S(s) ((int64_t)((s)*PTS_NS_PER_S))
#define FAKE_US(us) ((int64_t)((us)*1000))
#define FAKE_INIT FAKE_MS(300)
#define FAKE_LATENCY FAKE_US(5)

/* A running total, as the shim keeps it. */
struct fake_total {
	int64_t count;
	int64_t told_in; /* The window that has had its anchor, counted from 0. */
};

struct fake_host {
	double drift, later_drift; /* The second is added to the first from mid-run on. */
	int64_t jump;		   /* Of the monotonic clock, at mid-run. */
	int64_t wall_error, wall_step;
	double wall_drift;
	int64_t gap_from, gap_to; /* Calls between these are lost. */
	int64_t window_length;	  /* If the cluster has windows: for how long this rank is traced in
				     each. */
	bool killed;
	int64_t start_clock; /* Set by fake_cluster_write(). */
	PTS_ARRAY(struct pts_event_row) events;
	int64_t skipped; /* Calls in the present gap between windows. */
	struct fake_total sent[FAKE_MAX_NODES], received[FAKE_MAX_NODES], collectives;
};

struct fake_message {
	int src, dst;
	int64_t sent, received;
};

struct fake_cluster {
	int count;
	int64_t length;
	uint64_t random;
	int64_t window_period; /* A tracing window opens at each multiple. 0 traces all. */
	bool is_inter;	       /* Of its one communicator. */
	struct fake_host hosts[FAKE_MAX_NODES];
	PTS_ARRAY(struct fake_message) messages;
};

/* Clocks are 1,000 s apart, wall clocks up to 0.5 s off, and each drifts by 50 ppm either way. */
struct fake_cluster *fake_cluster_create(int count, int64_t length, uint64_t seed);
void fake_cluster_free(struct fake_cluster *cluster);
PTS_DEFINE_DROP(cluster, struct fake_cluster, fake_cluster_free)

/* From 0 up to limit. */
int64_t fake_cluster_random(struct fake_cluster *cluster, int64_t limit);
/* The receiver already waits. The message takes 1 to 10 times FAKE_LATENCY. */
void fake_cluster_send(struct fake_cluster *cluster, int src, int dst, int64_t time);
/* One rank's part in a call of function, which is MPI_Allreduce or MPI_Bcast. */
void fake_cluster_collective(struct fake_cluster *cluster, int rank, const char *function,
			     int64_t bytes, int64_t entry, int64_t exit);
void fake_cluster_write(struct fake_cluster *cluster, struct fake_recording *recording);
/* What a node's monotonic clock shows, once the logs are written. */
int64_t fake_cluster_clock(const struct fake_cluster *cluster, int node, int64_t time);

#endif
