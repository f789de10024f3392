/* What an agent must know of its job. It travels in the environment, as launchers pass that on. */
#ifndef PTS_AGENT_SETTINGS_H
#define PTS_AGENT_SETTINGS_H

#include <stdbool.h>

#include "agent/pace.h"
#include "base/error.h"
#include "mpi-shim/link.h"

/* A prime, so that samples do not keep step with periodic work. */
#define PTS_DEFAULT_RATE_HZ 199
#define PTS_DEFAULT_STATS_RATE_HZ 10
#define PTS_MAX_STATS_RATE_HZ 100
#define PTS_DEFAULT_BUDGET_PPM 10000
#define PTS_PROBE_SEPARATOR ";"

enum pts_sampler_choice {
	PTS_SAMPLER_AUTO,
	PTS_SAMPLER_EBPF,
	PTS_SAMPLER_PERF,
	PTS_SAMPLER_TIMER,
};

/* Indexed by the enums, and ended by NULL. */
extern const char *const pts_sampler_names[];
extern const char *const pts_trace_names[];

/* To pass a further number on, add its field here and to PASSED_NUMBERS in settings.c. */
struct pts_settings {
	const char *job;
	const char *folder; /* Absolute. */
	enum pts_sampler_choice sampler;
	enum pts_trace_mode trace;
	int rate_hz;
	int stats_rate_hz; /* 0 takes no node statistics. */
	int budget_ppm;	   /* Millionths of a rank's time that we may take. */
	struct pts_pace pace;
	int64_t launched;	       /* On CLOCK_REALTIME, shortly before the job starts. */
	int64_t delay_ns, duration_ns; /* 0 if not given. */
	const char *events;	       /* A request of counters/client.h, PTS_NO_EVENTS, or NULL. */
	const char *probes;  /* Functions, with PTS_PROBE_SEPARATOR between them; or NULL. */
	bool attaches;	     /* The job was started without us. */
	bool job_is_running; /* A rank started this agent. Not passed on. */
};

PTS_MUST_CHECK int pts_settings_export(const struct pts_settings *settings, struct pts_err *err);
PTS_MUST_CHECK int pts_settings_import(struct pts_settings *settings, struct pts_err *err);

#endif
