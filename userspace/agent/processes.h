/*
 * The job's processes and threads on this node. Every change to them is logged.
 *
 * During a round of the workers, each process belongs to one thread, which may call pts_process_*()
 * on it, and pts_processes_find(). The other pts_processes_*() are for the main thread, between
 * rounds, when all processes are its own.
 */
#ifndef PTS_AGENT_PROCESSES_H
#define PTS_AGENT_PROCESSES_H

#include <sched.h>

#include "agent/accesses.h"
#include "agent/address_space.h"
#include "agent/bill.h"
#include "agent/glimpses.h"
#include "agent/marker_reader.h"
#include "agent/node_log.h"
#include "agent/objects.h"
#include "agent/pauses.h"
#include "agent/rank_reader.h"
#include "agent/wanted_pages.h"
#include "symbolizer/unwind.h"

#define PTS_TASK_NAME_SIZE 16

struct pts_thread {
	pid_t tid;
	char name[PTS_TASK_NAME_SIZE];
	struct pts_wanted_pages wanted_pages;
	struct pts_recent_accesses accesses;
	struct {
		int64_t time, stack, site;
	} last_sample; /* That had a stack. */
	/* Only in an attached job. */
	struct {
		int64_t until, back_at;	    /* Until when it ran, and when it last got the CPU. */
		uint32_t site, latest_call; /* Of its last sample, and of its last one in MPI. */
	} seen;
	uint8_t older_counts; /* As bits, the charged counters that still hold its earlier life. */
};

/* From a thread's stat file in procfs. */
struct pts_task_status {
	char name[PTS_TASK_NAME_SIZE];
	char state;
	pid_t parent;
	int threads;
	int64_t cpu_ns, started_ns; /* In steps of 10 ms. The start is on CLOCK_BOOTTIME. */
	uint64_t address_space_bytes, stack_top, minor_faults;
};

/* A record that waits in a sampler's ring for the worker of its process. */
struct pts_delivery {
	const void *record;
	int64_t time; /* The log's. */
	uint32_t size;
	int cpu; /* Of its ring, if each CPU has one. */
};

struct pts_process {
	struct pts_processes *all;
	struct pts_writer *writer; /* The log's branch for this process. */
	uint32_t number, parent;   /* In the log. */
	uint32_t last_mark;	   /* Regions, probes and counters all take their ids from here. */
	pid_t pid;
	pid_t own_pid; /* In its own PID namespace; known for ranks and polled ones. */
	bool ended;
	bool is_identified; /* Its environment has been searched for a rank since its last exec. */
	int64_t start, end;
	struct pts_address_space space;
	struct pts_table threads; /* The living ones, by tid. */
	/* A thread's end may be known before its last samples are. */
	struct pts_recent_accesses accesses_of_ended;
	struct pts_rank_reader *rank; /* From its MPI_Init until its last drain. */
	struct pts_rank_context rank_context;
	struct pts_marker_reader *markers; /* From its first region or counter to its last drain. */
	/* Only in an attached job. */
	struct pts_attached_rank *attached; /* NULL unless it is a rank. */
	size_t mappings_searched;	    /* Their number, when it was last found to be none. */
	bool is_older;			    /* It ran before its start here. */
	int64_t older_cpu_ns;		    /* What it had used by then. */
	/* Only where procfs is polled. */
	int64_t polled_at;
	struct pts_task_status polled;
	uint64_t mapped_code_bytes, mapped_faults; /* When its mappings were last read. */
	struct pts_call_history calls;		   /* Empty unless the sampler needs it. */
	PTS_ARRAY(struct pts_delivery) inbox;	   /* Emptied by each round. */
	struct pts_table accounts;		   /* The sampler's own, by tid. */
	cpu_set_t cpus; /* Where its first thread may run; empty until that is known. */
	bool asks_for_drain;
	int64_t drain_cpu_ns; /* The CPU time that its drains have taken, in all. */
	struct pts_bill bill;
	struct pts_glimpses glimpses;
	struct pts_pauses pauses;     /* By MPI_Pcontrol, as of its rank's last drain. */
	struct pts_table breakpoints; /* The addresses at which it has had a probe's. */
	struct pts_table counted;     /* The threads of counting.c, by tid. */
};

struct pts_processes {
	struct pts_node_log *log;
	struct pts_objects objects;
	struct pts_table by_number;
	struct pts_table by_pid; /* To the pointer of the latest process with that pid. */
	uint32_t last_number;
	bool is_attached;			/* The job was started without us. */
	struct pts_pauses pauses;		/* The node's. */
	void (*release_account)(void *account); /* Frees what one points to. May be NULL. */
};

static inline bool pts_process_is_rank(const struct pts_process *process)
{
	return process->rank || process->attached;
}

void pts_processes_release(struct pts_processes *all);

/* Also finds one that has just ended, as its last samples may still be on their way. */
struct pts_process *pts_processes_find(const struct pts_processes *all, pid_t pid);
/* Starts with one thread, and with the memory of parent, which may be NULL. NULL without memory. */
struct pts_process *pts_processes_add(struct pts_processes *all, pid_t pid,
				      const struct pts_process *parent, const char *name,
				      int64_t time);
/* Forgets what ended before time, and closes the files that only such processes had mapped. */
void pts_processes_forget_before(struct pts_processes *all, int64_t time);

/* False without memory. */
bool pts_process_deliver(struct pts_process *process, struct pts_delivery delivery);
void pts_process_exec(struct pts_process *process, const char *name, int64_t time);
void pts_process_map(struct pts_process *process, const struct pts_map_event *map);
/* Adds the thread, or renames it. */
void pts_process_name_thread(struct pts_process *process, pid_t tid, const char *name,
			     int64_t time);
/* "" for a thread that is not known. */
const char *pts_process_thread_name(const struct pts_process *process, pid_t tid);
void pts_process_end_thread(struct pts_process *process, pid_t tid, int64_t time);
void pts_process_end(struct pts_process *process, int64_t time);

/* Whether the node's pause or MPI_Pcontrol keeps it out of the log: at present, or at a time. */
static inline bool pts_process_is_paused(const struct pts_process *process)
{
	return pts_pauses_hold_now(&process->all->pauses) || pts_pauses_hold_now(&process->pauses);
}

bool pts_process_was_paused(const struct pts_process *process, int64_t time);
/* As pts_pauses_next_span(), for the spans in which it was recorded. */
int64_t pts_process_next_recorded(const struct pts_process *process, int64_t *from, int64_t limit);
/* How much of the duration that ends at end it was recorded. */
int64_t pts_process_recorded_ns(const struct pts_process *process, int64_t end,
				int64_t duration_ns);

/* Leaves out what was paused. state is the low half of the thread's MPI state word. */
void pts_process_log_off_cpu(struct pts_process *process, pid_t tid, int64_t end,
			     int64_t duration_ns, uint32_t state, bool preempted);

/* out->owner is the struct pts_object, or NULL for code in no file. */
bool pts_process_locate(const struct pts_process *process, uint64_t address, int64_t time,
			struct pts_code *out);

#endif
