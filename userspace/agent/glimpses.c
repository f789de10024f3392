#include "agent/glimpses.h"

#include <stdio.h>
#include <sys/param.h>

/* Two seconds of 40 busy threads at the default rate. Beyond it, the interval's end goes unseen. */
#define MOST_SAMPLES 16384

void pts_glimpse_sample(struct pts_glimpses *glimpses, const struct pts_glimpse *sample)
{
	struct pts_glimpse *place =
		glimpses->samples.count < MOST_SAMPLES ? PTS_PUSH(&glimpses->samples) : NULL;

	if (place)
		*place = *sample;
}

/* A wait is told when it ends, and earlier intervals have had their part of it. */
static int64_t recent_part(const struct pts_glimpses *glimpses, int64_t end, int64_t duration_ns)
{
	return MAX(MIN(duration_ns, end - glimpses->since), 0);
}

void pts_glimpse_off_cpu(struct pts_glimpses *glimpses, const struct pts_off_cpu_row *row)
{
	struct pts_glimpsed_sums *sums = &glimpses->sums;
	int64_t ns = recent_part(glimpses, row->time, row->duration_ns);

	if (row->tid != glimpses->main_tid)
		return;
	*(row->site ? &sums->off_in_mpi_ns : &sums->off_outside_ns) += ns;
	sums->preempted_ns += row->preempted ? ns : 0;
	sums->preempted_outside_ns += row->preempted && !row->site ? ns : 0;
}

void pts_glimpse_delay(struct pts_glimpses *glimpses, const struct pts_delay_row *row)
{
	int64_t ns = recent_part(glimpses, row->time, row->duration_ns);
	char name[PTS_RIVAL_NAME_SIZE];

	if (row->tid != glimpses->main_tid || row->runner == PTS_RUNNER_IDLE)
		return;
	glimpses->sums.delayed_ns += ns;
	if (row->runner == PTS_RUNNER_JOB) {
		glimpses->sums.delayed_by_job_ns += ns;
		return;
	}
	snprintf(name, sizeof(name), "%.*s", (int)row->name.size, row->name.data);
	glimpses->rival_lead_ns += strcmp(name, glimpses->rival) ? -ns : ns;
	if (glimpses->rival_lead_ns < 0) {
		glimpses->rival_lead_ns = -glimpses->rival_lead_ns;
		memcpy(glimpses->rival, name, sizeof(name));
	}
}

void pts_glimpse_counts(struct pts_glimpses *glimpses, const struct pts_counted_row *row)
{
	for (int i = 0; i < PTS_MAX_COUNTERS; i++)
		glimpses->sums.counts[i] += row->values[i];
	glimpses->sums.known |= row->known;
	glimpses->sums.scaled |= row->scaled;
}

void pts_glimpses_forget(struct pts_glimpses *glimpses, int64_t until)
{
	size_t kept = 0;

	PTS_EACH(sample, &glimpses->samples)
		if (sample->time > until)
			glimpses->samples.items[kept++] = *sample;
	glimpses->samples.count = kept;
}
