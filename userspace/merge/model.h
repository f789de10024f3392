/* Who is who in a recording: its nodes, ranks and call sites. The bulk stays in the logs. */
#ifndef PTS_MERGE_MODEL_H
#define PTS_MERGE_MODEL_H

#include "base/array.h"
#include "base/table.h"
#include "merge/clock_map.h"
#include "merge/numbers.h"
#include "recording/reader.h"

struct pts_mask;

struct pts_node {
	char *file; /* The log's name in the folder. */
	struct pts_log *log;
	char *host, *sampler;
	int cpus;
	int rate_hz, last_rate_hz;     /* The first is the mean, if ctl changed it. */
	int clock;		       /* The index of the first node that shares its clock. */
	struct pts_clock_map map;      /* Use pts_node_time(). */
	int64_t first_tick, last_tick; /* On its own clock. */
	int64_t last_ns;	       /* Its last record, since the job started. */
	struct pts_excisions freezes;  /* Its own, on its own clock. */
	int64_t lost_samples, lost_events;
	bool ended;			   /* The log has its end marker. */
	bool sampled;			   /* A sampler ran. */
	bool has_off_cpu;		   /* It also measured time off the CPU. */
	struct pts_table ranks_by_process; /* From int64_t to int64_t. */
	const struct pts_node *first_of_host, *next_of_host; /* A host may have several logs. */
	const struct pts_mask *mask;	 /* The time that any of its ranks has; see mask.h. */
	const struct pts_mask *unpaused; /* By ctl, --delay and --duration. */
};

struct pts_site {
	char *function;
	int64_t object, address;
	const char *label;		   /* As in mpi_sites.site. Set once the profile is open. */
	const struct pts_line *call;	   /* Its caller, file and line. Set with label. */
	const struct pts_function *callee; /* The MPI function. Set with label. */
};

struct pts_listed_thread {
	int number; /* 0 for the main thread; the others count on in order of start. */
	int64_t tid, start_ns;
	bool first; /* Its process began with it. */
	char name[64];
	struct pts_event_row
		open_call; /* Where a log that was cut short left it; else site is 0. */
};

/*
 * An MPI process; or the processes to which a launcher gave one number; or, in a job with neither,
 * all of the command's processes on a node.
 */
struct pts_rank {
	int rank, world, world_rank;
	int world_base, world_size; /* A peer p of this rank is rank world_base + p. */
	int64_t world_key;	    /* As in the log. */
	struct pts_node *node;
	PTS_ARRAY(uint32_t) processes; /* Their numbers in the log. Exactly one if is_mpi. */
	bool is_mpi, finalized;
	bool mpi_is_unseen;   /* Known only by its launcher's number: it may use MPI or not. */
	bool size_is_unknown; /* Its launcher did not say, so world_size is a lower bound. */
	int64_t main_tid;
	int64_t start_ns, end_ns; /* The span of wall_s, since the job started. */
	int64_t silent_ns;	  /* See pts_rank_silence(). */
	/* When it was not paused; when it was in the chosen region; both, which figures cover. */
	const struct pts_mask *recorded, *region, *mask;
	char *library, *library_file;
	struct pts_table sites;	  /* int64_t id to struct pts_site. */
	struct pts_table threads; /* int64_t tid to struct pts_listed_thread. */
};

struct pts_model {
	char *command; /* Quoted as for a shell. */
	bool has_exit_status;
	int exit_status;
	int64_t start_realtime, elapsed_ns;
	struct pts_excisions frozen; /* What job time leaves out; see merge/frozen.h. */
	PTS_ARRAY(struct pts_node) nodes;
	PTS_ARRAY(struct pts_rank) ranks; /* Ascending. A rank whose log is missing is absent. */
	struct pts_log *job_log;
	bool trace_off, trace_all; /* For all of the run. */
	bool trace_changed;
	bool is_all_delay;	/* --delay was never over, and a note says so. */
	bool is_attached;	/* No shim ran: trace_off is set, and nothing was counted. */
	int job_ranks;		/* With those that left no record. 0 if that is not known. */
	bool clocks_aligned;	/* There are several, and their maps are final. */
	bool complete;		/* But for damage, which shows only as the logs are read. */
	struct pts_table notes; /* The keys are sentences for the user. */
	const char *region;	/* The name of the chosen one, or NULL. */
	size_t notes_of_run;	/* With a region: the later notes are about that. */
	PTS_ARRAY(struct pts_mask *) masks; /* Those of its nodes and ranks. */
};

struct sqlite3;

PTS_MUST_CHECK int pts_model_load(const char *dir, struct pts_model **out, struct pts_err *err);
/* The same, but spares aligning the clocks if saved, which may be NULL, is a fresh profile. */
PTS_MUST_CHECK int pts_model_reload(const char *dir, struct sqlite3 *saved, struct pts_model **out,
				    struct pts_err *err);
void pts_model_free(struct pts_model *model); /* Accepts NULL. */
PTS_DEFINE_DROP(model, struct pts_model, pts_model_free)

/* Both give NULL for a number that the recording does not have. */
struct pts_rank *pts_model_rank(const struct pts_model *model, int64_t rank);
/*
 * Makes few a view of model with some of its ranks. is_kept is parallel to them, or NULL for all.
 * Free few->ranks.items, after a failure too, and nothing else.
 */
PTS_MUST_CHECK int pts_model_narrow(const struct pts_model *model, const bool *is_kept,
				    struct pts_model *few, struct pts_err *err);
struct pts_site *pts_rank_site(const struct pts_rank *rank, int64_t id);
/* 0 for the main thread, then by order of start. -1 for a thread that the log does not list. */
int pts_rank_thread(const struct pts_rank *rank, int64_t tid);
/*
 * The event that a log which was cut short lacks: the call that the thread was in at the last
 * flush. NULL if there is none, or if the thread's logged events, which end at logged_ns, reach
 * into it.
 */
const struct pts_event_row *pts_rank_open_call(const struct pts_rank *rank, int64_t tid,
					       int64_t logged_ns);

/* Adds to notes, once. Any thread may. */
PTS_MUST_CHECK PTS_PRINTF(3, 4) int pts_model_note(struct pts_model *model, struct pts_err *err,
						   const char *format, ...);

/* A time in the node's log as ns since the job started, within +-PTS_TIME_LIMIT. */
static inline int64_t pts_node_time(const struct pts_node *node, int64_t time)
{
	return pts_clock_map_apply(&node->map, time);
}

/* The same for the end of what began at time: a clock that drifts is wrong about durations too. */
static inline int64_t pts_node_end_time(const struct pts_node *node, int64_t time, int64_t duration)
{
	return pts_node_time(node, pts_add(time, pts_duration(duration)));
}

/*
 * Whether an event's duration covers an instant of a thread whose last event ends at
 * last_return_ns. A log that is live or torn lacks the event of the call that the thread is still
 * in.
 */
static inline bool pts_is_in_an_event(const struct pts_node *node, int64_t ns, bool timed,
				      int64_t last_return_ns)
{
	return timed && (node->ended || ns < last_return_ns);
}

#endif
