/* The probes of one process: sets them in its files, and holds them to its budget. */
#ifndef PTS_AGENT_PROBED_PROCESS_H
#define PTS_AGENT_PROBED_PROCESS_H

#include "agent/probe_tallies.h"
#include "agent/settings.h"

/* A function that the user has named. */
struct pts_probe {
	struct pts_probe_plans plans;
	bool is_from_start;
	bool was_found, is_untimed;
	int set, backed_off;	/* In so many processes, so far. */
	struct pts_err refusal; /* The latest; "" if there was none. */
};

/* What the processes of a node share. */
struct pts_probing {
	struct pts_probe_loader loader;
	const struct pts_settings *settings;
	struct pts_table by_id; /* Of struct pts_counting_placement. */
	uint64_t clock;		/* For every slot; see pts_probe_clock_at(). */
};

struct pts_placement {
	struct pts_probe_tally tally; /* Its slot is NULL if it was refused or backed off. */
	struct pts_probe *probe;
	struct pts_probed_process *owner;
	struct pts_probe_use use; /* In the latest review. */
};

struct pts_counting_placement {
	struct pts_placement *placement;
};

/* All zeros but for process is a new one. */
struct pts_probed_process {
	struct pts_process *process;
	struct pts_table placements; /* By the pointer of their plan. */
	uint64_t searched;	     /* Stands for the files and the probes of the latest search. */
	int64_t reviewed_at, sampled_ns;
	double debt_ns;
	int64_t visits, most_visits;
};

/* Sets the probe wherever the process has the function and lacks it. The outcome is in probe. */
void pts_probed_process_set(struct pts_probing *probing, struct pts_probed_process *probed,
			    struct pts_probe *probe);
/* Once it is a rank: lets its probes see what MPI_Pcontrol does. */
void pts_probed_process_heed_switches(struct pts_probed_process *probed);
/* Its main() is yet to run, so the probes that it has now miss nothing. */
void pts_probed_process_begin(struct pts_probed_process *probed);
/* Removes the probe, or with NULL all of them. */
void pts_probed_process_clear(struct pts_probing *probing, struct pts_probed_process *probed,
			      const struct pts_probe *probe);
/* Bills the process, and backs off what it cannot afford. */
void pts_probed_process_review(struct pts_probing *probing, struct pts_probed_process *probed);

#endif
