#include "agent/perf_faults.h"

#include "mpi-shim/hash.h"

/* A prime, to keep out of step with loops. So many faults take over a hundred times one sample. */
#define FAULTS_PER_SAMPLE 1021

struct perf_event_attr pts_perf_faults_event(const struct perf_event_attr *clock)
{
	struct perf_event_attr event = *clock;

	event.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
	event.sample_period = FAULTS_PER_SAMPLE;
	event.sample_stack_user = PTS_FAULT_STACK_BYTES;
	event.context_switch = event.task = 0;
	return event;
}

void pts_perf_faults_log(struct pts_stacks *stacks, struct pts_sample *sample, unsigned thinning)
{
	struct pts_process *process = sample->process;
	struct pts_sample_row place;

	if (pts_hash(sample->tid, sample->time) % thinning ||
	    pts_process_was_paused(process, sample->time))
		return;
	sample->state = pts_call_history_at(&process->calls, sample->tid, sample->time).state;
	pts_stacks_describe(stacks, sample, &place);
	pts_writer_append(
		process->writer, pts_stream_of(PTS_KIND_CHARGE, process->number),
		&(struct pts_charge_row){ sample->time, sample->tid, place.stack, 0, place.site,
					  .minor_faults = (int64_t)FAULTS_PER_SAMPLE * thinning });
}
