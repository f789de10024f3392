/* Writes the recording of a large job that never ran, and prints the totals that it holds. */
#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

#include "base/version.h"
#include "generate.h"
#include "recording/folder.h"

#define JOB_REALTIME (1700000000 * PTS_NS_PER_S)
#define DEFAULT_RANKS_PER_NODE 64
#define MAX_DRIFT_PPB 20000
#define MAX_WALL_ERROR_NS (2 * PTS_NS_PER_MS)
#define NAME_SIZE 32

struct recording {
	struct job job;
	struct pts_folder folder;
	struct node *nodes;
	int64_t node_count, end;
	struct totals totals;
};

static void release(struct recording *recording)
{
	for (int64_t i = 0; recording->nodes && i < recording->node_count; i++)
		pts_writer_free(recording->nodes[i].log);
	pts_writer_free(recording->folder.job_log);
	free(recording->nodes);
	free(recording->job.times);
}

static int64_t elapsed(const struct node *node, int64_t time)
{
	return time + (int64_t)((double)time * node->drift);
}

int64_t node_time(const struct node *node, int64_t time)
{
	return node->clock_offset + elapsed(node, time);
}

static int64_t wall_time(const struct node *node, int64_t time)
{
	return JOB_REALTIME + node->wall_error + elapsed(node, time);
}

/* The launcher runs on node 0, whose clock is the true one. */
static struct node describe_node(const struct job *job, int64_t index)
{
	struct node node = {
		.index = index,
		.first_rank = index * job->ranks_per_node,
		.ranks = job->ranks_per_node,
		.clock_offset = (1000 + noise(index, -3, 1000000000)) * PTS_NS_PER_MS,
	};

	if (node.ranks > job->ranks - node.first_rank)
		node.ranks = job->ranks - node.first_rank;
	if (index) {
		node.drift = (double)(2 * noise(index, -4, MAX_DRIFT_PPB) - MAX_DRIFT_PPB) * 1e-9;
		node.wall_error = 2 * noise(index, -5, MAX_WALL_ERROR_NS) - MAX_WALL_ERROR_NS;
	}
	return node;
}

static struct pts_bytes host_of(const struct node *node, char name[NAME_SIZE])
{
	snprintf(name, NAME_SIZE, "n%05" PRId64, node->index);
	return pts_text(name);
}

static int start_node(struct recording *recording, struct node *node, struct pts_err *err)
{
	char name[NAME_SIZE], path[PATH_MAX + 2 * NAME_SIZE];
	const struct pts_node_row row = {
		.time = node_time(node, INIT_NS / 4),
		.realtime = wall_time(node, INIT_NS / 4),
		.cpus = recording->job.ranks_per_node,
		.rate_hz = RATE_HZ,
		.host = host_of(node, name),
		.boot_id = host_of(node, name),
		.sampler = pts_text("ebpf"),
	};

	snprintf(path, sizeof(path), "%s/" PTS_NODE_LOG_PREFIX "%s" PTS_LOG_SUFFIX,
		 recording->folder.path, name);
	int rc = pts_writer_create(path, &node->log, err);

	if (rc)
		return rc;
	pts_writer_append(node->log, pts_stream_of(PTS_KIND_NODE, 0), &row);
	log_program(&recording->job, node->log, row.time);
	log_node_start(node, row.time);
	node->flushed = node_time(node, INIT_NS);
	for (int64_t i = 0; i < node->ranks; i++)
		log_rank_start(&recording->job, node, node->first_rank + i);
	return pts_writer_flush(node->log, err);
}

static int flush_node(struct recording *recording, struct node *node, int64_t first, int64_t end,
		      struct pts_err *err)
{
	const struct job *job = &recording->job;
	bool last = end == job->steps;
	int64_t now = 0;

	for (int64_t rank = node->first_rank; rank < node->first_rank + node->ranks; rank++)
		if (step_of(job, rank, end - 1)->joined > now)
			now = step_of(job, rank, end - 1)->joined;
	for (int64_t rank = node->first_rank; rank < node->first_rank + node->ranks; rank++) {
		log_rank_steps(job, node, rank, first, end, now, &recording->totals);
		if (last)
			log_rank_end(job, node, rank);
	}
	log_node_flush(node, node->flushed, node_time(node, now));
	node->flushed = node_time(node, now);
	if (last)
		now += 2 * PTS_NS_PER_MS;
	if (now > recording->end)
		recording->end = now;
	pts_writer_append(
		node->log, pts_stream_of(PTS_KIND_TICK, 0),
		&(struct pts_tick_row){ node_time(node, now), wall_time(node, now), .last = last });
	return pts_writer_flush(node->log, err);
}

static int write_nodes(struct recording *recording, struct pts_err *err)
{
	const struct job *job = &recording->job;
	int rc = 0;

	for (int64_t i = 0; !rc && i < recording->node_count; i++) {
		recording->nodes[i] = describe_node(job, i);
		rc = start_node(recording, &recording->nodes[i], err);
	}
	for (int64_t first = 0, end = 0; !rc && first < job->steps; first = end) {
		while (end < job->steps && end < first + STEPS_PER_FLUSH)
			simulate_step(job, end++);
		for (int64_t i = 0; !rc && i < recording->node_count; i++)
			rc = flush_node(recording, &recording->nodes[i], first, end, err);
	}
	return rc;
}

static int write_job(struct recording *recording, struct pts_err *err)
{
	static const char words[] = "mpirun\0solver";
	const struct node *launcher = &recording->nodes[0];
	char name[NAME_SIZE];
	const struct pts_job_row row = {
		.time = node_time(launcher, 0),
		.realtime = JOB_REALTIME,
		.words = { words, sizeof(words) },
		.host = host_of(launcher, name),
		.boot_id = host_of(launcher, name),
		.trace = pts_text("all"),
		.version = pts_text(PTS_VERSION),
	};

	pts_writer_append(recording->folder.job_log, pts_stream_of(PTS_KIND_JOB, 0), &row);
	return pts_folder_log_end(&recording->folder,
				  node_time(launcher, recording->end + PTS_NS_PER_MS), 0, err);
}

static int generate(struct recording *recording, const char *folder, struct pts_err *err)
{
	struct job *job = &recording->job;

	recording->node_count = (job->ranks - 1) / job->ranks_per_node + 1;
	recording->nodes = calloc(recording->node_count, sizeof(*recording->nodes));
	job->times = calloc(job->ranks * STEPS_PER_FLUSH, sizeof(*job->times));
	if (!recording->nodes || !job->times)
		return pts_fail_memory(err);
	return pts_folder_create(&recording->folder, folder, "solver", err) ?:
	       install_program(job, recording->folder.path, err) ?:
	       write_nodes(recording, err) ?: write_job(recording, err);
}

/* 0 for anything but a positive number. */
static int64_t parse_count(const char *word)
{
	char *end;
	int64_t count = strtoll(word, &end, 10);

	return *end || count < 0 ? 0 : count;
}

static bool parse(int argc, char **argv, struct job *job)
{
	if (argc != 4 && argc != 5)
		return false;
	int64_t calls = parse_count(argv[3]);

	job->ranks = parse_count(argv[2]);
	job->ranks_per_node = argc == 5 ? parse_count(argv[4]) : DEFAULT_RANKS_PER_NODE;
	if (!calls || !job->ranks || job->ranks > INT_MAX || !job->ranks_per_node)
		return false;
	job->steps = (calls - 1) / (job->ranks * CALLS_PER_STEP) + 1;
	job->width = lround(cbrt((double)job->ranks));
	return true;
}

int main(int argc, char **argv)
{
	__attribute__((cleanup(release))) struct recording recording = { 0 };
	const struct totals *totals = &recording.totals;
	struct pts_err err;
	struct rlimit files;

	if (!parse(argc, argv, &recording.job)) {
		fprintf(stderr, "usage: generate DIR RANKS CALLS [RANKS_PER_NODE]\n"
				"CALLS is rounded up to whole steps of all ranks.\n");
		return 2;
	}
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max; /* Every node's log stays open. */
	setrlimit(RLIMIT_NOFILE, &files);
	if (generate(&recording, argv[1], &err)) {
		fprintf(stderr, "generate: %s\n", err.text);
		return 1;
	}
	printf("{\"ranks\": %" PRId64 ", \"nodes\": %" PRId64 ", \"calls\": %" PRId64
	       ", \"messages\": %" PRId64 ", \"message_bytes\": %" PRId64 ", \"samples\": %" PRId64
	       "}\n",
	       recording.job.ranks, recording.node_count, totals->calls, totals->messages,
	       totals->bytes, totals->samples);
	return 0;
}
