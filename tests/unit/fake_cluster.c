#include "fake_cluster.h"

#include <math.h>

#include "profile_checks.h"

enum {
	SEND = 1,
	RECV,
	ALLREDUCE,
	BCAST
};

int64_t fake_cluster_random(struct fake_cluster *cluster, int64_t limit)
{
	cluster->random = cluster->random * 6364136223846793005U + 1442695040888963407U;
	return (int64_t)(cluster->random >> 20) % limit;
}

struct fake_cluster *fake_cluster_create(int count, int64_t length, uint64_t seed)
{
	struct fake_cluster *cluster = calloc(1, sizeof(*cluster));

	if (!cluster || count > FAKE_MAX_NODES)
		abort();
	*cluster = (struct fake_cluster){ count, length, seed };
	for (int n = 0; n < count; n++) {
		struct fake_host *host = &cluster->hosts[n];

		host->drift = (n + seed) % 2 ? 50e-6 : -50e-6;
		host->wall_drift = fake_cluster_random(cluster, 2) ? 50e-6 : -50e-6;
		host->wall_error = n ? fake_cluster_random(cluster, FAKE_S(1)) - FAKE_MS(500) : 0;
	}
	return cluster;
}

void fake_cluster_free(struct fake_cluster *cluster)
{
	for (int n = 0; n < cluster->count; n++)
		free(cluster->hosts[n].events.items);
	free(cluster->messages.items);
	free(cluster);
}

/* By the node's own clock, since the job started. */
static int64_t elapsed(const struct fake_cluster *cluster, int node, int64_t time)
{
	const struct fake_host *host = &cluster->hosts[node];
	int64_t late = pts_max(time - cluster->length / 2, 0);

	return time + llround(host->drift * (double)time + host->later_drift * (double)late) +
	       (late ? host->jump : 0);
}

int64_t fake_cluster_clock(const struct fake_cluster *cluster, int node, int64_t time)
{
	return cluster->hosts[node].start_clock + elapsed(cluster, node, time);
}

static void add_row(struct fake_host *host, struct pts_event_row row)
{
	struct pts_event_row *slot = PTS_PUSH(&host->events);

	if (!slot)
		abort();
	*slot = row;
}

/* False for a call between windows. Before one within, adds the gap and anchor that are due. */
static bool admit(const struct fake_cluster *cluster, struct fake_host *host, int64_t entry,
		  struct pts_event_row row)
{
	const int64_t window = entry / cluster->window_period;
	struct fake_total *total = &host->collectives;
	struct pts_event_row anchor = row;

	anchor.op = PTS_OP_COLLECTIVES_BEFORE;
	if (row.op != PTS_OP_COLLECTIVE) {
		total = row.op == PTS_OP_SEND ? &host->sent[row.peer] : &host->received[row.peer];
		anchor.op = row.op == PTS_OP_SEND ? PTS_OP_SENT_BEFORE : PTS_OP_RECEIVED_BEFORE;
		anchor.bytes_in = (uint32_t)(total->count * pts_channel_hash(1, 0));
	}
	anchor.bytes = total->count++;
	if (entry % cluster->window_period >= host->window_length) {
		host->skipped++;
		return false;
	}
	if (host->skipped)
		add_row(host, (struct pts_event_row){ row.time, .op = PTS_OP_GAP,
						      .flags = PTS_EVENT_BY_BUDGET,
						      .bytes = host->skipped });
	if (total->told_in != window)
		add_row(host, anchor);
	total->told_in = window;
	host->skipped = 0;
	return true;
}

static void add_call(struct fake_cluster *cluster, int node, int64_t entry, int64_t exit,
		     struct pts_event_row row)
{
	struct fake_host *host = &cluster->hosts[node];
	bool is_lost = entry >= host->gap_from && entry < host->gap_to;

	if (is_lost && host->events.count &&
	    host->events.items[host->events.count - 1].op == PTS_OP_GAP)
		return;
	row.comm = 1;
	row.time = elapsed(cluster, node, entry);
	row.duration_ns = elapsed(cluster, node, exit) - row.time;
	if (is_lost)
		row = (struct pts_event_row){ elapsed(cluster, node, host->gap_to),
					      .op = PTS_OP_GAP, .bytes = 1 };
	if (!cluster->window_period || admit(cluster, host, entry, row))
		add_row(host, row);
}

void fake_cluster_send(struct fake_cluster *cluster, int src, int dst, int64_t time)
{
	int64_t received = time + FAKE_LATENCY + fake_cluster_random(cluster, 9 * FAKE_LATENCY);
	struct fake_message *message = PTS_PUSH(&cluster->messages);

	if (!message)
		abort();
	*message = (struct fake_message){ src, dst, time, received };
	add_call(
		cluster, src, time, time + 500,
		(struct pts_event_row){ .site = SEND, .op = PTS_OP_SEND, .peer = dst, .bytes = 8 });
	add_call(cluster, dst, time - 1000, received,
		 (struct pts_event_row){
			 .site = RECV, .op = PTS_OP_RECEIVE, .peer = src, .bytes = 8 });
}

void fake_cluster_collective(struct fake_cluster *cluster, int rank, const char *function,
			     int64_t bytes, int64_t entry, int64_t exit)
{
	add_call(cluster, rank, entry, exit,
		 (struct pts_event_row){ .site = strcmp(function, "MPI_Bcast") ? ALLREDUCE : BCAST,
					 .op = PTS_OP_COLLECTIVE,
					 .peer = PTS_PEER_NONE,
					 .bytes = bytes });
}

static void write_ticks(const struct fake_cluster *cluster, int node,
			struct fake_recording *recording)
{
	const struct fake_host *host = &cluster->hosts[node];

	for (int i = 1; i <= 10; i++) {
		int64_t time = cluster->length / 10 * i, own = elapsed(cluster, node, time);

		recording->wall_error = time - own + host->wall_error +
					llround(host->wall_drift * (double)time) +
					(i > 5 ? host->wall_step : 0);
		fake_tick(recording, own, i == 10 && !host->killed);
	}
}

static void write_node(struct fake_cluster *cluster, int node, struct fake_recording *recording)
{
	struct fake_host *host = &cluster->hosts[node];
	int64_t init = FAKE_INIT - fake_cluster_random(cluster, FAKE_MS(2));
	char name[16];

	snprintf(name, sizeof(name), "node%d", node);
	recording->skew = FAKE_S(1000) * (node + 1);
	recording->wall_error = host->wall_error;
	fake_node(recording, name, "ebpf", node);
	host->start_clock = recording->node_clock;
	fake_rank(recording, 1, 1, node, cluster->count, elapsed(cluster, node, init),
		  host->killed ? FAKE_NEVER : elapsed(cluster, node, cluster->length));
	fake_site(recording, 1, SEND, "MPI_Send");
	fake_site(recording, 1, RECV, "MPI_Recv");
	fake_site(recording, 1, ALLREDUCE, "MPI_Allreduce");
	fake_site(recording, 1, BCAST, "MPI_Bcast");
	FAKE_ROW(recording, COMM, comm, 1, .id = 1, .key = 1, .size = cluster->count,
		 .inter = cluster->is_inter);
	PTS_EACH(row, &host->events)
		fake_row(recording, (struct pts_stream){ PTS_KIND_EVENT, 1, FAKE_TID(1) }, row);
	write_ticks(cluster, node, recording);
}

void fake_cluster_write(struct fake_cluster *cluster, struct fake_recording *recording)
{
	fake_job(recording, "auto");
	for (int node = cluster->count; node--;)
		write_node(cluster, node, recording);
	if (!cluster->hosts[0].killed)
		fake_end(recording, elapsed(cluster, 0, cluster->length));
}
