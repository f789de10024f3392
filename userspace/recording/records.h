/*
 * The rows of a recording's logs. docs/log-format.md gives their encoding.
 *
 * Released logs must stay readable: add kinds and fields at the end, and let 0 or empty mean what
 * older logs meant. Every row starts with its time, in ns on the CLOCK_MONOTONIC of its node.
 */
#ifndef PTS_RECORDING_RECORDS_H
#define PTS_RECORDING_RECORDS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PTS_JOB_LOG "job.ptlog"
#define PTS_NODE_LOG_PREFIX "node-"
#define PTS_LOG_SUFFIX ".ptlog"

enum pts_kind {
	/* The job log, written by the launcher. */
	PTS_KIND_JOB = 1,
	PTS_KIND_JOB_END,
	/* Node logs, for the node as a whole (process 0). */
	PTS_KIND_NODE,
	PTS_KIND_OBJECT,
	PTS_KIND_KERNEL_SYMBOL,
	PTS_KIND_FRAME,
	/* Node logs, for one process. */
	PTS_KIND_PROCESS,
	PTS_KIND_THREAD,
	PTS_KIND_RANK,
	PTS_KIND_SITE,
	PTS_KIND_COMM,
	PTS_KIND_COUNT,
	PTS_KIND_SIZE,
	PTS_KIND_PAIR,
	PTS_KIND_SAMPLE,
	PTS_KIND_OFF_CPU,
	PTS_KIND_EVENT, /* The only kind whose streams are per thread. */
	/* Node logs, for the node as a whole, after the rows that they speak of. */
	PTS_KIND_NOTE,
	PTS_KIND_TICK,
	PTS_KIND_OPEN_CALL, /* For one process. */
	/* Node logs, for the node as a whole; a row may name a process. */
	PTS_KIND_SERIES,
	PTS_KIND_READING,
	PTS_KIND_LACK,
	PTS_KIND_CPU,
	PTS_KIND_BINDING,
	PTS_KIND_COST, /* For one process. */
	/* What eBPF saw, for one process; a tally is for the node, but see its row. */
	PTS_KIND_DELAY,
	PTS_KIND_USAGE,
	PTS_KIND_CHARGE,
	PTS_KIND_TALLY,
	/* Counted events and their formulas, for the node; counts, for a process or the node. */
	PTS_KIND_COUNTER,
	PTS_KIND_FORMULA,
	PTS_KIND_COUNTED,
	PTS_KIND_HIATUS, /* For the node, or for one process. */
	/* Regions, probes and the program's own counters, for one process. */
	PTS_KIND_MARK,
	PTS_KIND_VISIT,
	PTS_KIND_MARK_TOTAL,
	PTS_KIND_MARK_VALUE,
	/* Where a rank stands still, for one process. */
	PTS_KIND_STALL,
	PTS_KIND_STALL_FACT,
	PTS_KIND_WHEREABOUTS,
	PTS_KIND_CHANGE, /* For the node. */
	PTS_KIND_LIMIT
};

/* The reader puts a NUL after the bytes, so that text is a C string. */
struct pts_bytes {
	const char *data;
	size_t size;
};

static inline struct pts_bytes pts_text(const char *text)
{
	return (struct pts_bytes){ text, strlen(text) };
}

struct pts_job_row {
	int64_t time;
	int64_t realtime;	/* CLOCK_REALTIME at the same instant: the start of the job. */
	struct pts_bytes words; /* The command; a NUL ends each word. */
	struct pts_bytes directory, host;
	struct pts_bytes boot_id;      /* Of the clock behind time; see pts_node_row. */
	struct pts_bytes trace;	       /* "auto", "all" or "off". */
	struct pts_bytes version;      /* Of ptsample. */
	struct pts_bytes spare_folder; /* Where a node that lacks the folder keeps its log. */
	int64_t attached;	       /* 1 if the job ran already: it then has no exit status. */
};

struct pts_job_end_row {
	int64_t time;
	int64_t exit_status; /* As a shell gives it: 128 plus the signal, if one killed the job. */
	struct pts_bytes node_logs; /* The names of those in the folder; a NUL ends each. */
};

struct pts_node_row {
	int64_t time;
	int64_t realtime;
	int64_t cpus;
	int64_t rate_hz;
	struct pts_bytes host;
	struct pts_bytes boot_id; /* Logs with equal ones share a clock, and need no aligning. */
	struct pts_bytes sampler; /* "ebpf", "perf" or "timer"; "none" in old logs. */
	struct pts_bytes kernel;
	int64_t lacks_off_cpu; /* 1 if the sampler could not measure time off the CPU. */
};

/* An executable file, or the vDSO. Ids count from 1 in each log. */
struct pts_object_row {
	int64_t time;
	int64_t id;
	int64_t size, mtime_ns;	   /* They identify a file that has no build ID. */
	struct pts_bytes path;	   /* "[vdso]" and the like where there is no file. */
	struct pts_bytes build_id; /* In hexadecimal; may be empty. */
	struct pts_bytes image;	   /* The whole ELF image of the vDSO; otherwise empty. */
};

/* A kernel address, which is never recorded, by its function. Several ids may share a name. */
struct pts_kernel_symbol_row {
	int64_t time;
	int64_t id;
	struct pts_bytes name;
};

enum pts_frame_flag {
	PTS_FRAME_CUT = 1,     /* On an outermost frame: it has callers that could not be found. */
	PTS_FRAME_GUESSED = 2, /* Found by searching the stack, not by unwind rules. */
	PTS_FRAME_KERNEL = 4,  /* address is the id of a kernel symbol; 0 if it has none. */
};

/* Stacks form a tree. A stack's id is that of its innermost frame; ids count from 1 in each log. */
struct pts_frame_row {
	int64_t time;
	int64_t id;
	int64_t caller;	 /* A smaller id, or 0 for an outermost frame. */
	int64_t object;	 /* 0 for code in no file. */
	int64_t address; /* As linked. In a caller it is the return address less 1. */
	int64_t flags;
};

/* One row when a process starts and one for each exec. Streams number processes from 1. */
struct pts_process_row {
	int64_t time;
	int64_t pid;
	int64_t parent; /* Its number in this log; 0 for the command itself. */
	struct pts_bytes name;
};

enum pts_thread_change {
	PTS_THREAD_STARTED,
	PTS_THREAD_RENAMED,
	PTS_THREAD_ENDED
};

/* Covers the first thread too, whose tid is the pid. A process ends with its last thread. */
struct pts_thread_row {
	int64_t time;
	int64_t tid;
	int64_t change;
	struct pts_bytes name;
};

enum pts_rank_phase {
	PTS_RANK_INITIALIZED,
	PTS_RANK_FINALIZING,
	PTS_RANK_LAUNCHED, /* What the launcher's environment says; world_size may be 0. */
	PTS_RANK_ATTACHED  /* The same for a process with an MPI library, in an attached job. */
};

/* One row for the return of MPI_Init, one for the entry of MPI_Finalize. */
struct pts_rank_row {
	int64_t time;
	int64_t phase;
	int64_t world; /* Equal in all ranks of one MPI_COMM_WORLD, and in no others. */
	int64_t world_rank, world_size;
	int64_t main_tid;	       /* The thread that called MPI_Init. */
	struct pts_bytes library;      /* "Open MPI 4.1.4" */
	struct pts_bytes library_file; /* "libmpi.so.40" */
};

/* An MPI function called from one address. Ids are above 0, per process, and may leave gaps. */
struct pts_site_row {
	int64_t time;
	int64_t id;
	int64_t object, address;   /* Of the call, as in a caller's frame. */
	struct pts_bytes function; /* "MPI_Send" */
};

/* A communicator, window or file, which events name by an id that is per process. */
struct pts_comm_row {
	int64_t time;
	int64_t id;
	int64_t key;   /* Equal in all members, and for no other communicator of theirs. */
	int64_t size;  /* Of both groups together, for an inter-communicator. */
	int64_t inter; /* 1 for an inter-communicator. */
};

/* Counts, sizes and pairs are exact, and give the increase since the row before. */
struct pts_count_row {
	int64_t time;
	int64_t site;
	int64_t calls; /* Entered, whether or not they returned. */
	int64_t bytes;
	int64_t untraced; /* Calls that would have left an event, had tracing been on. */
};

struct pts_size_row {
	int64_t time;
	int64_t site;
	int64_t bucket; /* 0 for no bytes; else k, for 2^(k-1) up to 2^k - 1 bytes. */
	int64_t calls;
};

/* Point-to-point messages that this process sent. */
struct pts_pair_row {
	int64_t time;
	int64_t peer; /* A rank of this process's world. */
	int64_t messages, bytes;
};

/* What a sample waited for. An access is far unless the thread's last samples were close to it. */
enum pts_instruction {
	PTS_INSTRUCTION_UNKNOWN, /* Also in the kernel, in MPI, and for most of a long run. */
	PTS_INSTRUCTION_SCALAR,
	PTS_INSTRUCTION_VECTOR,
	PTS_INSTRUCTION_ACCESS,
	PTS_INSTRUCTION_FAR_ACCESS,
	PTS_INSTRUCTION_FAR_CHASE, /* Its address came from the access before. */
	PTS_INSTRUCTION_LIMIT
};

/* The pages of an aligned block have hashes that are equal once divided by PTS_BLOCK_PAGES. */
#define PTS_PAGE_BYTES 4096
#define PTS_BLOCK_PAGES 16
#define PTS_PAGE_HASHES (1 << 20)

/* Rows are in order of time for each thread, but not across threads. */
struct pts_sample_row {
	int64_t time;
	int64_t tid;
	int64_t weight_ns;
	int64_t stack; /* Inside MPI it ends at the call site. 0 if no user frame is known. */
	int64_t kernel_stack; /* 0 for a sample in user mode. */
	int64_t site;	      /* 0 outside MPI. */
	int64_t timed; /* 1 if an event's duration covers this instant; else samples give the time.
			*/
	int64_t cpu;
	int64_t instruction;
	int64_t page; /* 1 more than the hash of the page that it accessed, or 0. */
};

/* Short intervals are pooled, to 1 ms times the thinning; such a row ends when its last one did. */
struct pts_off_cpu_row {
	int64_t time; /* When the thread ran again. */
	int64_t tid;
	int64_t duration_ns;
	int64_t site, timed; /* As in a sample. */
	int64_t preempted;   /* 1 if it could have run, 0 if it slept. */
};

enum pts_op {
	PTS_OP_NONE,  /* A call that moved nothing. */
	PTS_OP_POLLS, /* A run of failed polls, and the work between. bytes holds their number. */
	PTS_OP_SEND,  /* A message leaves. With a request, PTS_OP_DONE or _CANCELLED may follow. */
	PTS_OP_POST,  /* A receive, or a matched probe, takes its place in the matching order. */
	PTS_OP_RECEIVE,	   /* A message arrived: for the posted request, or with 0 for this call. */
	PTS_OP_DONE,	   /* A request other than a receive completed. */
	PTS_OP_CANCELLED,  /* The request moved nothing. */
	PTS_OP_COLLECTIVE, /* peer is the root, if there is one. */
	PTS_OP_PUT,	   /* One-sided, towards peer; includes accumulation. */
	PTS_OP_GET,
	PTS_OP_WRITE, /* MPI-IO. */
	PTS_OP_READ,
	PTS_OP_GAP,	  /* Events are missing before this row. bytes holds the number of calls. */
	PTS_OP_ABANDONED, /* A posted receive was freed, or failed: what it took is unknown. */
	/*
	 * Anchors are not calls. They give a process's totals so far, and come just before its
	 * first row of that kind for the peer or comm since a gap, with that row's time and site.
	 * bytes holds the number, and bytes_in the sum of pts_channel_hash() over the messages.
	 */
	PTS_OP_SENT_BEFORE,	   /* Sends started, and not cancelled, to peer. */
	PTS_OP_RECEIVED_BEFORE,	   /* Receives completed from peer. */
	PTS_OP_COLLECTIVES_BEFORE, /* Rows of PTS_OP_COLLECTIVE, logged or not, on comm. */
};

/* What a message adds to an anchor's sum, modulo 2^32. comm_key is that of pts_comm_row. */
static inline uint32_t pts_channel_hash(uint64_t comm_key, int32_t tag)
{
	uint64_t mixed = (comm_key + (uint32_t)tag) * UINT64_C(0x9e3779b97f4a7c15);

	/* Not linear in the tag, or tags 1 and 4 would sum as 2 and 3 do. */
	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

enum pts_event_flag {
	PTS_EVENT_SAME_CALL =
		1, /* A further operation of the row before; same time and duration. */
	PTS_EVENT_UNFINISHED = 2, /* The process ended inside this call. */
	PTS_EVENT_BY_BUDGET = 4,  /* On a gap: the calls were left out by choice, and not lost. */
	/*
	 * On a post, which is then not a call: the receive was posted earlier, and was still open
	 * when the gap ended. All such rows follow their gap directly, in any order.
	 */
	PTS_EVENT_STILL_OPEN = 8,
};

#define PTS_PEER_NONE (-1)
#define PTS_PEER_ANY (-2)
#define PTS_PEER_OTHER_WORLD (-3)
#define PTS_TAG_ANY (-1)

/*
 * A traced call. A thread's rows are in the order in which its calls returned, which is the order
 * of time unless MPI called back into the program. Calls that only ask or set something locally
 * leave no row. A successful poll has a duration of 0, since its entry reads no clock.
 */
struct pts_event_row {
	int64_t time; /* Entry. */
	int64_t duration_ns;
	int64_t site;
	int64_t op;
	int64_t flags;
	int64_t comm;
	int64_t peer; /* A rank of this process's world, or PTS_PEER_*. */
	int64_t tag;
	int64_t bytes;	  /* Of the message; for a collective, what this rank contributes. */
	int64_t bytes_in; /* What this rank gets from a collective. */
	int64_t request;  /* Numbers non-blocking operations from 1, per process, as they start. */
};

/* Starts a series of one metric. Ids count from 1 in each log; a repeated one has a new capacity.
 */
struct pts_series_row {
	int64_t time;
	int64_t id;
	int64_t process;  /* 0 for the node. */
	int64_t is_level; /* Else it is a counter. */
	int64_t steps;	  /* Values are in these parts of the metric's unit. */
	int64_t capacity; /* Of a level, or of a counter's growth in a second. 0 if unknown. */
	struct pts_bytes metric, instance;
};

/* A level from now on, or what a counter grew by in the interval that ends now. */
struct pts_reading_row {
	int64_t time;
	int64_t series;
	int64_t interval_ns;
	int64_t value;
};

/* Why something is not measured on this node. */
struct pts_lack_row {
	int64_t time;
	struct pts_bytes subject, reason;
};

/* A hardware thread, by the kernel's number. What it is part of is -1 if unknown, a size 0. */
struct pts_cpu_row {
	int64_t time;
	int64_t cpu;
	int64_t core, package, numa_node;
	int64_t l1_bytes, l2_bytes, l3_bytes; /* Of the data caches that it uses. */
	int64_t l3;			      /* Equal for those that share that cache. */
};

/* Where a process's first thread may run from now on. */
struct pts_binding_row {
	int64_t time;
	int64_t process;
	struct pts_bytes cpus; /* "0-3,8" */
};

/* Something that the user should know, as a sentence with cause and cure. */
struct pts_note_row {
	int64_t time;
	struct pts_bytes text;
	int64_t incomplete; /* 1 if it tells of a failure that left the recording incomplete. */
};

/* Closes each flush. Losses are the increase since the tick before. */
struct pts_tick_row {
	int64_t time;
	int64_t realtime;
	int64_t lost_samples, lost_events;
	int64_t last; /* 1 if the agent ended in good order: the log's end marker. */
};

/*
 * The call that a thread is in during a flush, in case no other flush follows. A flush gives each
 * living rank at least one row, all with the same time, and they replace the rank's earlier ones.
 */
struct pts_open_call_row {
	int64_t time;
	int64_t tid;
	int64_t site;	     /* 0 if no thread is in a call. */
	int64_t duration_ns; /* Since its entry; 0 for a call that reads no clock. */
	int64_t peer;	     /* As in an event. */
};

/* What being recorded cost a process in the interval that ends at time. */
struct pts_cost_row {
	int64_t time;
	int64_t interval_ns;
	int64_t shim_ns;
	int64_t sampler_ns;   /* Summed over its threads. */
	int64_t agent_ns;     /* Its share of the CPU time of agent and loader. */
	int64_t budget_ppm;   /* What it was allowed, in millionths of its time. */
	int64_t thinning;     /* A sample stood for so many of those at the node's rate_hz. */
	int64_t hooks_ns;     /* The part of sampler_ns for context switches and socket calls. */
	int64_t shed_samples; /* Those before which these hooks had shed detail. */
};

/* Who had a CPU. */
enum pts_runner {
	PTS_RUNNER_IDLE,
	PTS_RUNNER_PROCESS,
	PTS_RUNNER_KERNEL,
	PTS_RUNNER_JOB,
	PTS_RUNNER_INTERRUPT
};

/* A thread's wait for a CPU. Short ones are pooled, as in pts_off_cpu_row. */
struct pts_delay_row {
	int64_t time; /* When it ran again. */
	int64_t tid;
	int64_t duration_ns;
	int64_t preempted;     /* 1 if it had lost the CPU, 0 if it had been woken. */
	int64_t runner;	       /* At a random instant of the wait. */
	int64_t process;       /* The runner's number in this log, or 0. */
	struct pts_bytes name; /* The runner's; empty if the user may not know it. */
};

/* What could not be measured. */
enum pts_usage_lack {
	PTS_LACKS_WAITS = 1,
	PTS_LACKS_WAKEUPS = 2,
	PTS_LACKS_COUNTS = 4,
	PTS_LACKS_DISK_BYTES = 8,
	PTS_LACKS_SOCKETS = 16,
	PTS_LACKS_RETRANSMITS = 32,
	PTS_LACKS_KERNEL_STACKS = 64,
};

/* The exact increase of one thread's counters, in the duration that ends at time. */
struct pts_usage_row {
	int64_t time;
	int64_t duration_ns;
	int64_t lacks;
	int64_t minor_faults, major_faults;
	int64_t read_bytes, written_bytes; /* Of storage. */
	int64_t preemptions, sleeps, migrations;
	int64_t sent_bytes, received_bytes, sent_packets, received_packets;
};

/* A sleep that ended at time, or a tick in the kernel, with the counts that had pooled until then.
 */
struct pts_charge_row {
	int64_t time;
	int64_t tid;
	int64_t stack; /* Its innermost frames only; 0 inside MPI. */
	int64_t kernel_stack, site;
	int64_t blocked_ns;
	int64_t awaits_io; /* 1 if the kernel counts the sleep as I/O wait. */
	int64_t minor_faults, major_faults, read_bytes, written_bytes;
};

enum pts_tally_kind {
	PTS_TALLY_CPU, /* id is the CPU, detail an enum pts_runner, name the runner's. */
	PTS_TALLY_KERNEL_FUNCTION, /* id is that of a kernel symbol, or 0. */
	/*
	 * id is the process whose socket it was, or 0; that process's stream repeats the row.
	 * detail is 1 after a timeout, name the interface, and sum_ns the standstill before.
	 */
	PTS_TALLY_RETRANSMIT,
	PTS_TALLY_DROP /* name is the interface; detail and reason are the kernel's. */
};

/* A sum over the duration that ends at time. */
struct pts_tally_row {
	int64_t time;
	int64_t duration_ns;
	int64_t what, id, detail;
	int64_t count, sum_ns;
	struct pts_bytes name, reason;
};

#define PTS_MAX_COUNTERS 16

/* An event that this node counts. */
struct pts_counter_row {
	int64_t time;
	int64_t index;	 /* In the values of pts_counted_row. */
	int64_t of_node; /* 1 if it is counted for the whole node, and not for each thread. */
	struct pts_bytes name;
};

/* How a metric follows from the names of counters, and "seconds". */
struct pts_formula_row {
	int64_t time;
	struct pts_bytes metric, formula;
};

/* What a thread has counted up to one of its samples; or the node, in the stream of process 0. */
struct pts_counted_row {
	int64_t time;
	int64_t duration_ns; /* Since the row before: a thread's on the CPU, the node's elapsed. */
	int64_t stack, site; /* Of the sample. */
	int64_t missed;	     /* 1 if the thread's counters were not open yet. */
	int64_t known, scaled; /* Sets of indexes, as bits. */
	int64_t values[PTS_MAX_COUNTERS];
};

enum pts_hiatus_cause {
	PTS_HIATUS_FROZEN, /* The node's ranks stood still. */
	PTS_HIATUS_PAUSED  /* They ran unrecorded: the node's, or by MPI_Pcontrol one process. */
};

/* One end of a hiatus. One that a log never ends lasts to the log's end. */
struct pts_hiatus_row {
	int64_t time;
	int64_t cause;
	int64_t begins; /* Else it ends. */
};

enum pts_mark_kind {
	PTS_MARK_REGION,
	PTS_MARK_PROBE,
	PTS_MARK_COUNTER
};

/* Something that the user has named. Ids count from 1 in each process, over all three kinds. */
struct pts_mark_row {
	int64_t time;
	int64_t id;
	int64_t kind;
	int64_t object, address; /* Of a probed function's entry, as in a frame; else 0. */
	struct pts_bytes name;	 /* For a probe, as in functions.function. */
};

/* A visit that is open at a flush is logged in pieces, each starting where the last one ended. */
enum pts_visit_flag {
	PTS_VISIT_CONTINUED = 1, /* It has an earlier piece. */
	PTS_VISIT_GOES_ON = 2,	 /* It had not ended. */
};

/*
 * A thread's stay in a region or a probed function. Past the budget only some are logged. For each
 * thread and kind of mark, rows are in order of their ends, and stays nest.
 */
struct pts_visit_row {
	int64_t time; /* Its end. */
	int64_t duration_ns;
	int64_t tid;
	int64_t mark;
	int64_t depth; /* The marks of its kind that the thread was in already. */
	int64_t flags;
};

/* The increase, since the row before, for all visits of a mark, whether they were logged or not. */
struct pts_mark_total_row {
	int64_t time;
	int64_t mark;
	int64_t bucket; /* k for durations of 2^(k-1) up to 2^k - 1 ns; 0 if they are not known. */
	int64_t calls;
	int64_t sum_ns;
	int64_t partial; /* 1 if a probe was not in place for some of its process's life. */
};

/* What the program gave one of its counters since the row before. Values are bits of a double. */
struct pts_mark_value_row {
	int64_t time;
	int64_t mark;
	int64_t count;
	int64_t sum, min, max, last;
};

/*
 * What a rank waits for, as in stall.h. Each flush repeats the row of a long wait, and the first
 * after it has one without facts. A rank also gets one when it ends, and for each ctl stacks.
 */
struct pts_stall_row {
	int64_t time;
	int64_t kind, flags, site, still_ns;
	int64_t described; /* The time of its facts, or 0. */
	int64_t ended;	   /* 1 if the process ended at time. */
	int64_t facts;	   /* How many there are. */
};

struct pts_stall_fact_row {
	int64_t time;
	int64_t kind, flags, peer, tag, comm, count;
};

enum pts_stack_source {
	PTS_STACK_UNKNOWN,
	PTS_STACK_PRESENT, /* Read from a thread that was not running. */
	PTS_STACK_SAMPLED, /* Its last sample. */
	PTS_STACK_SITE,	   /* Only the MPI call's site is known. */
	PTS_STACK_SEARCHED /* Read, but its frame pointer had to be guessed. */
};

/* Where a thread was when ctl stacks asked. A process's rows and its stall have the same time. */
struct pts_whereabouts_row {
	int64_t time;
	int64_t asked; /* The order's instant, on CLOCK_REALTIME. */
	int64_t tid;
	int64_t stack, site; /* As in a sample. */
	int64_t source;
	int64_t age_ns; /* Of the sample. */
	int64_t state;	/* The kernel's letter, or 'F' on a frozen node. */
};

enum pts_change_kind {
	PTS_CHANGE_PAUSE,
	PTS_CHANGE_RESUME,
	PTS_CHANGE_RATE, /* value is in Hz. */
	PTS_CHANGE_TRACE_AUTO,
	PTS_CHANGE_TRACE_ALL,
	PTS_CHANGE_TRACE_OFF,
	PTS_CHANGE_DELAY, /* The node began paused; value is in ns. */
	PTS_CHANGE_DELAY_OVER,
	PTS_CHANGE_DURATION_OVER,
	PTS_CHANGE_LIMIT
};

/* The user has changed how the node records. */
struct pts_change_row {
	int64_t time;
	int64_t realtime; /* When it was due: the same on all nodes. */
	int64_t what, value;
};

#endif
