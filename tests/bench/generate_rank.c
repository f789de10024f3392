/* The rows of one rank of the made-up job. Its counts are added up from its events. */
#include "generate.h"

#define SAMPLE_NS (PTS_NS_PER_S / RATE_HZ)
#define SIZE_BUCKETS 16

struct rank {
	const struct job *job;
	const struct node *node;
	int64_t rank, tid;
	uint32_t process;
	struct pts_count_row counts[SITES + 1];
	int64_t sizes[SITES + 1][SIZE_BUCKETS];
	struct pts_pair_row pairs[NEIGHBOURS];
};

static struct rank rank_of(const struct job *job, const struct node *node, int64_t rank)
{
	uint32_t process = rank - node->first_rank + 1;

	return (struct rank){ job, node, rank, FIRST_PID + process, process };
}

static void append(const struct rank *self, enum pts_kind kind, const void *row)
{
	struct pts_stream stream = { kind, self->process, kind == PTS_KIND_EVENT ? self->tid : 0 };

	pts_writer_append(self->node->log, stream, row);
}

static void log_phase(const struct rank *self, enum pts_rank_phase phase, int64_t time)
{
	const struct pts_rank_row row = {
		.time = node_time(self->node, time),
		.phase = phase,
		.world = 1,
		.world_rank = self->rank,
		.world_size = self->job->ranks,
		.main_tid = self->tid,
		.library = pts_text("Generated MPI 1.0"),
		.library_file = pts_text("libmpi.so.1"),
	};

	append(self, PTS_KIND_RANK, &row);
}

void log_rank_start(const struct job *job, const struct node *node, int64_t rank)
{
	const struct rank self = rank_of(job, node, rank);
	int64_t time = node_time(node, INIT_NS / 2);

	append(&self, PTS_KIND_PROCESS,
	       &(struct pts_process_row){ time, self.tid, 0, pts_text("solver") });
	append(&self, PTS_KIND_THREAD,
	       &(struct pts_thread_row){ time, self.tid, PTS_THREAD_STARTED, pts_text("solver") });
	log_phase(&self, PTS_RANK_INITIALIZED, INIT_NS);
	for (int64_t site = 1; site <= SITES; site++) {
		const struct pts_site_row row = describe_site(site, time);

		append(&self, PTS_KIND_SITE, &row);
	}
	for (enum comm comm = WORLD; comm < COMMS; comm++)
		append(&self, PTS_KIND_COMM,
		       &(struct pts_comm_row){ time, comm + 1,
					       comm_leader(job, comm, rank) * COMMS + comm + 1,
					       comm_size(job, comm, rank) });
}

void log_rank_end(const struct job *job, const struct node *node, int64_t rank)
{
	const struct rank self = rank_of(job, node, rank);
	int64_t end = step_of(job, rank, job->steps - 1)->joined + POSTING_NS;

	log_phase(&self, PTS_RANK_FINALIZING, end);
	append(&self, PTS_KIND_THREAD,
	       &(struct pts_thread_row){ node_time(node, end + PTS_NS_PER_MS), self.tid,
					 PTS_THREAD_ENDED });
}

static void count_payload(struct rank *self, int64_t site, int64_t bytes)
{
	self->counts[site].bytes += bytes;
	self->sizes[site][bytes ? 64 - __builtin_clzll(bytes) : 0]++;
}

static struct pts_event_row enter(struct rank *self, int64_t site, int64_t start, int64_t end)
{
	int64_t time = node_time(self->node, start);

	self->counts[site].calls++;
	return (struct pts_event_row){ time, node_time(self->node, end) - time, site };
}

/* The first NEIGHBOURS calls of a step receive, the next send. A tag is the way travelled. */
static void describe_halo(const struct rank *self, int64_t step, int call,
			  struct pts_event_row *row)
{
	int direction = call % NEIGHBOURS;

	row->comm = WORLD + 1;
	row->peer = neighbour(self->job, self->rank, direction);
	row->tag = call < NEIGHBOURS ? direction ^ 1 : direction;
	row->request = step * 2 * NEIGHBOURS + call + 1;
}

static void log_halo_starts(struct rank *self, int64_t step, const struct step *times)
{
	for (int call = 0; call < 2 * NEIGHBOURS; call++) {
		int64_t start = times->wait - (2 * NEIGHBOURS - call) * POSTING_NS;
		int64_t jitter = noise(start, self->rank, POSTING_NS / 3);
		int64_t bytes = halo_bytes(step, call % NEIGHBOURS);
		struct pts_event_row row = enter(self, site_of(step, call), start + jitter / 4,
						 start + POSTING_NS / 2 + jitter);

		describe_halo(self, step, call, &row);
		count_payload(self, row.site, bytes);
		if (call < NEIGHBOURS) {
			row.op = PTS_OP_POST;
			row.bytes_in = bytes;
		} else {
			row.op = PTS_OP_SEND;
			row.bytes = bytes;
			self->pairs[call - NEIGHBOURS].messages++;
			self->pairs[call - NEIGHBOURS].bytes += bytes;
		}
		append(self, PTS_KIND_EVENT, &row);
	}
}

static void log_wait(struct rank *self, int64_t step, const struct step *times)
{
	struct pts_event_row row =
		enter(self, site_of(step, 2 * NEIGHBOURS), times->wait, times->waited);

	for (int call = 0; call < 2 * NEIGHBOURS; call++) {
		describe_halo(self, step, call, &row);
		row.op = call < NEIGHBOURS ? PTS_OP_RECEIVE : PTS_OP_DONE;
		row.bytes = call < NEIGHBOURS ? halo_bytes(step, call) : 0;
		append(self, PTS_KIND_EVENT, &row);
		row.flags = PTS_EVENT_SAME_CALL;
	}
}

static void log_collective(struct rank *self, int64_t step, const struct step *times)
{
	const struct collective *collective = collective_of(step);
	int64_t root = comm_leader(self->job, collective->comm, self->rank);
	struct pts_event_row row =
		enter(self, site_of(step, CALLS_PER_STEP - 1), times->join, times->joined);

	row.op = PTS_OP_COLLECTIVE;
	row.comm = collective->comm + 1;
	row.peer = collective->has_root ? root : PTS_PEER_NONE;
	row.bytes = collective->has_root && self->rank != root ? 0 : collective->bytes;
	row.bytes_in = collective->has_root && self->rank == root ? 0 : collective->bytes;
	if (collective->bytes)
		count_payload(self, row.site, collective->bytes);
	append(self, PTS_KIND_EVENT, &row);
}

/* Two samples in three take the functions in turn, and the third falls in a hot one. */
static int64_t sampled_function(int64_t rank, int64_t sample)
{
	if (sample % 3)
		return (rank + (sample - sample / 3) * 77) % FUNCTIONS;
	return FUNCTIONS - 1 - noise(rank, sample, 1 + noise(sample, rank, 8));
}

static int64_t log_samples(const struct rank *self, int64_t step, const struct step *times)
{
	int64_t phase = noise(self->rank, -2, SAMPLE_NS), logged = 0;

	for (int64_t sample = (times->start - phase) / SAMPLE_NS + 1;; sample++, logged++) {
		int64_t time = phase + sample * SAMPLE_NS;
		struct pts_sample_row row = { node_time(self->node, time), self->tid, SAMPLE_NS,
					      .cpu = self->process - 1 };

		if (time > times->joined)
			return logged;
		if (time >= times->join)
			row.site = site_of(step, CALLS_PER_STEP - 1);
		else if (time >= times->wait && time < times->waited)
			row.site = site_of(step, 2 * NEIGHBOURS);
		row.timed = row.site != 0;
		row.kernel_stack = kernel_stack_of_sample(self->rank, sample);
		row.stack = row.site ? stack_of_site(row.site)
				     : stack_of_function(sampled_function(self->rank, sample));
		append(self, PTS_KIND_SAMPLE, &row);
	}
}

static void log_counts(struct rank *self, int64_t now, struct totals *totals)
{
	for (int64_t site = 1; site <= SITES; site++) {
		struct pts_count_row *count = &self->counts[site];

		count->time = now;
		count->site = site;
		totals->calls += count->calls;
		if (count->calls)
			append(self, PTS_KIND_COUNT, count);
	}
	for (int64_t site = 1; site <= SITES; site++)
		for (int bucket = 0; bucket < SIZE_BUCKETS; bucket++)
			if (self->sizes[site][bucket])
				append(self, PTS_KIND_SIZE,
				       &(struct pts_size_row){ now, site, bucket,
							       self->sizes[site][bucket] });
	for (int direction = 0; direction < NEIGHBOURS; direction++) {
		struct pts_pair_row *pair = &self->pairs[direction];

		pair->time = now;
		pair->peer = neighbour(self->job, self->rank, direction);
		totals->messages += pair->messages;
		totals->bytes += pair->bytes;
		append(self, PTS_KIND_PAIR, pair);
	}
	append(self, PTS_KIND_OPEN_CALL, &(struct pts_open_call_row){ now });
}

void log_rank_steps(const struct job *job, const struct node *node, int64_t rank, int64_t first,
		    int64_t end, int64_t now, struct totals *totals)
{
	struct rank self = rank_of(job, node, rank);

	for (int64_t step = first; step < end; step++) {
		log_halo_starts(&self, step, step_of(job, rank, step));
		log_wait(&self, step, step_of(job, rank, step));
		log_collective(&self, step, step_of(job, rank, step));
	}
	for (int64_t step = first; step < end; step++)
		totals->samples += log_samples(&self, step, step_of(job, rank, step));
	log_counts(&self, node_time(node, now), totals);
}
