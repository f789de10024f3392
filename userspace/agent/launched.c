#include "agent/launched.h"

#include "base/clock.h"
#include "mpi-shim/identity.h"

static void identify(struct pts_process *process)
{
	struct pts_identity identity;
	enum pts_identity_answer answer = pts_identity_of(process->pid, &identity);

	process->is_identified = answer != PTS_IDENTITY_UNREADABLE;
	if (answer != PTS_IDENTITY_FOUND)
		return;
	struct pts_rank_row row = {
		.time = pts_clock_ns(CLOCK_MONOTONIC),
		.phase = PTS_RANK_LAUNCHED,
		.world = (int64_t)identity.world,
		.world_rank = identity.rank,
		.world_size = identity.size,
		.library = pts_text(""),
		.library_file = pts_text(""),
	};

	pts_writer_append(process->all->log->writer, pts_stream_of(PTS_KIND_RANK, process->number),
			  &row);
}

void pts_launched_identify(struct pts_processes *all)
{
	PTS_TABLE_EACH(struct pts_process, process, &all->by_number)
		if (!process->is_identified && !process->ended && !process->rank)
			identify(process);
}
