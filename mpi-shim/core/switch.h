/*
 * MPI_Pcontrol. While it has recording off, every call leaves the quick ways and is counted by a
 * stand-in, so the counts are cut at the very call, and a switch costs the same in any program.
 */
#ifndef PTS_SHIM_CORE_SWITCH_H
#define PTS_SHIM_CORE_SWITCH_H

#include "mpi-shim/core/process.h"

/* False if recording was so already. Keeps errno. */
bool pts_switch_recording(bool is_on);
/* Once the process has an agent: tells it of a switch that came earlier. */
void pts_switch_catch_up(void);

/* By MPI_Pcontrol, or by the agent. */
static inline bool pts_is_paused(void)
{
	return PTS_LOAD(pts_process.is_off) ||
	       (pts_process.header && PTS_LOAD(pts_process.header->paused));
}

/* Also in a span that the log has as paused, because switches came too often to list them. */
static inline bool pts_switch_withholds_events(void)
{
	const struct pts_shared_switches *switches = PTS_LOAD(pts_process.switches);
	uint64_t since = switches ? PTS_LOAD(switches->unlisted_since) : 0;

	return PTS_LOAD(pts_process.is_off) || (since && since != PTS_SWITCH_TAKEN);
}

#endif
