/* The functions whose calls are counted and timed. Only for the main thread, between rounds. */
#ifndef PTS_AGENT_PROBES_H
#define PTS_AGENT_PROBES_H

#include "agent/settings.h"
#include "agent/steering.h"
#include "bpf/probes/shared.h"

#define PTS_MAX_PROBES 64

/* recorder->probes is NULL until the first is wanted, and all but the start then do nothing. */
struct pts_probes;

/* For settings->probes. Fails where probes do not work. */
PTS_MUST_CHECK int pts_probes_start(struct pts_recorder *recorder, struct pts_err *err);
void pts_probes_free(struct pts_probes *probes); /* Accepts NULL. */

/* For a process that waits for us: before its main(), or else at its MPI_Init. */
void pts_probes_greet(struct pts_recorder *recorder, pid_t pid, bool is_starting);
/* At the start of each round: follows new processes and libraries, and logs what was seen. */
void pts_probes_tick(struct pts_recorder *recorder, bool flushes);
/* Stops or starts the calls' clock, at a time of the log. A pause stops their counting too. */
void pts_probes_hold(struct pts_probes *probes, enum pts_probe_hold hold, bool holds, int64_t at);
/* Before the last round. */
void pts_probes_conclude(struct pts_recorder *recorder);
/* Whether there is any, so that no tick may pass without a round. */
bool pts_probes_are_set(const struct pts_probes *probes);

pts_action pts_action_probe, pts_action_unprobe;

#endif
