/* The folder of a recording: its job log, its node logs and their clocks. */
#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "merge/model_parts.h"
#include "merge/visit.h"

#define NEEDS_NO_QUOTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
#define NAME_A_RECORDING "name the folder that \"ptsample -o DIR -- COMMAND\" wrote"

/* One instant on a host's two clocks. */
struct clock_reading {
	bool known;
	int64_t time, realtime;
	char boot_id[128];
};

struct loader {
	struct pts_model *model;
	const char *dir;
	struct clock_reading job_start;
	struct pts_node *node;
	struct clock_reading node_start;
	int64_t last_time;	 /* On the node's clock. */
	struct pts_table clocks; /* A boot ID to the int index of its first node. */
};

static int64_t difference(int64_t a, int64_t b)
{
	return pts_add(a, -pts_max(b, -INT64_MAX));
}

static void read_clocks(struct clock_reading *reading, int64_t time, int64_t realtime,
			const char *boot_id)
{
	*reading = (struct clock_reading){ .known = true, .time = time, .realtime = realtime };
	snprintf(reading->boot_id, sizeof(reading->boot_id), "%s", boot_id);
}

static char *append_word(char *out, const char *word)
{
	if (*word && !word[strspn(word, NEEDS_NO_QUOTES)])
		return stpcpy(out, word);
	*out++ = '\'';
	for (; *word; word++) {
		if (*word == '\'')
			out = stpcpy(out, "'\\'");
		*out++ = *word;
	}
	return stpcpy(out, "'");
}

static char *quote_command(struct pts_bytes words)
{
	/* The worst case is 4 bytes for each quote, and 3 more for a word. */
	char *command = calloc(words.size + 1, 4), *out = command;

	for (size_t at = 0; command && at < words.size; at += strlen(words.data + at) + 1) {
		if (at)
			*out++ = ' ';
		out = append_word(out, words.data + at);
	}
	return command;
}

static int on_job(void *context, const void *data, struct pts_err *err)
{
	struct loader *loader = context;
	const struct pts_job_row *row = data;

	if (loader->job_start.known)
		return 0;
	read_clocks(&loader->job_start, row->time, row->realtime, row->boot_id.data);
	loader->model->is_attached = row->attached != 0;
	loader->model->trace_off = !strcmp(row->trace.data, "off");
	loader->model->trace_all = !strcmp(row->trace.data, "all");
	loader->model->command = quote_command(row->words);
	return loader->model->command ? 0 : pts_fail_memory(err);
}

static int on_job_end(void *context, const void *data, struct pts_err *err)
{
	struct loader *loader = context;
	const struct pts_job_end_row *row = data;

	(void)err;
	loader->model->has_exit_status = true;
	loader->model->exit_status = pts_clamp(row->exit_status, INT_MIN, INT_MAX);
	if (loader->job_start.known)
		loader->model->elapsed_ns =
			pts_duration(difference(row->time, loader->job_start.time));
	return 0;
}

static int on_note(void *context, const void *data, struct pts_err *err)
{
	const struct loader *loader = context;
	const struct pts_note_row *row = data;

	loader->model->complete &= !row->incomplete;
	return pts_model_note(loader->model, err, "%s", row->text.data);
}

static int on_node(void *context, const void *data, struct pts_err *err)
{
	struct loader *loader = context;
	const struct pts_node_row *row = data;
	struct pts_node *node = loader->node;

	if (loader->node_start.known)
		return 0;
	read_clocks(&loader->node_start, row->time, row->realtime, row->boot_id.data);
	loader->last_time = row->time;
	node->cpus = pts_clamp(row->cpus, 0, INT_MAX);
	node->rate_hz = node->last_rate_hz = pts_clamp(row->rate_hz, 0, INT_MAX);
	node->sampled = strcmp(row->sampler.data, "none") != 0;
	node->has_off_cpu = node->sampled && !row->lacks_off_cpu;
	node->host = strdup(row->host.data);
	node->sampler = strdup(row->sampler.data);
	return node->host && node->sampler ? 0 : pts_fail_memory(err);
}

static int on_tick(void *context, const void *data, struct pts_err *err)
{
	struct loader *loader = context;
	const struct pts_tick_row *row = data;

	(void)err;
	if (!loader->node_start.known)
		read_clocks(&loader->node_start, row->time, row->realtime, "");
	loader->last_time = pts_max(loader->last_time, row->time);
	pts_accumulate(&loader->node->lost_samples, row->lost_samples);
	pts_accumulate(&loader->node->lost_events, row->lost_events);
	loader->node->ended |= row->last != 0;
	return 0;
}

/* Damage can take the row that describes the node; the rest of its log is still of use. */
static int describe_by_file(struct pts_node *node, struct pts_err *err)
{
	const char *host = node->file + strlen(PTS_NODE_LOG_PREFIX);
	const struct pts_stream *streams;
	size_t count = pts_log_streams(node->log, &streams);

	for (size_t i = 0; i < count; i++)
		node->sampled |= streams[i].kind == PTS_KIND_SAMPLE;
	node->host = strndup(host, strlen(host) - strlen(PTS_LOG_SUFFIX));
	node->has_off_cpu = node->sampled;
	node->sampler = strdup("unknown");
	return node->host && node->sampler ? 0 : pts_fail_memory(err);
}

/* Logs with one boot ID share a clock. */
static int identify_clock(struct loader *loader, struct pts_err *err)
{
	const char *boot_id = loader->node_start.boot_id;
	struct pts_node *node = loader->node;
	bool created;

	node->clock = node - loader->model->nodes.items;
	if (!*boot_id)
		return 0;

	int *first = pts_table_obtain(&loader->clocks, boot_id, strlen(boot_id), sizeof(*first),
				      &created);

	if (!first)
		return pts_fail_memory(err);
	if (created)
		*first = node->clock;
	node->clock = *first;
	return 0;
}

/* A wall clock runs as the monotonic one does, so later readings could add only its steps. */
static void place_by_wall_clock(struct loader *loader)
{
	const struct clock_reading *start = &loader->node_start;
	struct clock_reading *job = &loader->job_start;
	struct pts_node *node = loader->node;

	if (!job->known)
		*job = *start;
	bool is_local = *job->boot_id && !strcmp(job->boot_id, start->boot_id);

	node->first_tick = start->known ? start->time : job->time;
	node->last_tick = loader->last_time;
	node->map.method = is_local ? PTS_CLOCK_REFERENCE : PTS_CLOCK_WALL;
	node->map.offset =
		is_local || !start->known
			? difference(0, job->time)
			: difference(difference(start->realtime, job->realtime), start->time);
}

static int read_node(struct loader *loader, struct pts_node *node, struct pts_err *err)
{
	loader->node = node;
	loader->node_start = (struct clock_reading){ 0 };
	loader->last_time = INT64_MIN;

	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_NODE, 0), on_node, loader, err);

	rc = rc ?: pts_visit(node->log, pts_stream_of(PTS_KIND_TICK, 0), on_tick, loader, err);
	rc = rc ?: pts_visit(node->log, pts_stream_of(PTS_KIND_NOTE, 0), on_note, loader, err);
	if (!rc && !node->host)
		rc = describe_by_file(node, err);
	place_by_wall_clock(loader);
	return rc ?: identify_clock(loader, err);
}

static int open_log(const char *dir, const char *file, struct pts_log **out, struct pts_err *err)
{
	PTS_AUTO(memory) char *path = NULL;
	struct stat status;

	if (asprintf(&path, "%s/%s", dir, file) < 0) {
		path = NULL;
		return pts_fail_memory(err);
	}
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return pts_fail(err, -EINVAL, "%s is not a log; move it out of the recording",
				path);
	return pts_log_open(path, out, err);
}

static int read_job(struct loader *loader, const char *dir, struct pts_err *err)
{
	int rc = open_log(dir, PTS_JOB_LOG, &loader->model->job_log, err);
	struct pts_log *log = loader->model->job_log;

	if (rc == -ENOENT)
		return pts_fail(err, rc, "%s is not a recording: it has no %s; " NAME_A_RECORDING,
				dir, PTS_JOB_LOG);
	rc = rc ?: pts_visit(log, pts_stream_of(PTS_KIND_JOB, 0), on_job, loader, err);
	rc = rc ?: pts_visit(log, pts_stream_of(PTS_KIND_JOB_END, 0), on_job_end, loader, err);
	return rc ?: pts_visit(log, pts_stream_of(PTS_KIND_NOTE, 0), on_note, loader, err);
}

static int is_node_log(const struct dirent *entry)
{
	return !fnmatch(PTS_NODE_LOG_PREFIX "*" PTS_LOG_SUFFIX, entry->d_name, 0);
}

static int fail_folder(const char *dir, int code, struct pts_err *err)
{
	if (code == -ENOENT)
		return pts_fail(err, code, "%s does not exist; " NAME_A_RECORDING, dir);
	if (code == -ENOTDIR)
		return pts_fail(err, code, "%s is a file, not a recording; " NAME_A_RECORDING, dir);
	return pts_fail(err, code, "cannot read %s: %m; check its path and permissions", dir);
}

static int list_nodes(struct pts_model *model, const char *dir, struct pts_err *err)
{
	PTS_AUTO(memory) struct dirent **entries = NULL;
	int count = scandir(dir, &entries, is_node_log, versionsort), rc = 0;

	if (count < 0)
		return fail_folder(dir, -errno, err);
	for (int i = 0; i < count; i++) {
		struct pts_node *node = PTS_PUSH(&model->nodes);

		if (node)
			node->file = strdup(entries[i]->d_name);
		if (!node || !node->file)
			rc = pts_fail_memory(err);
		free(entries[i]);
	}
	return rc;
}

static int note_losses(struct pts_model *model, struct pts_err *err)
{
	int64_t samples = 0, events = 0;
	const struct pts_node *cut = NULL;
	size_t cut_count = 0;
	int rc = 0;

	PTS_EACH(node, &model->nodes) {
		pts_accumulate(&samples, node->lost_samples);
		pts_accumulate(&events, node->lost_events);
		if (!node->ended && !cut_count++)
			cut = node;
	}
	if (cut) {
		model->complete = false;
		rc = pts_model_note(model, err,
				    "%s%s no end marker: the job is still running, or the log was "
				    "cut short. Figures stop at the last record.",
				    cut->file, cut_count > 1 ? " and other logs have" : " has");
	}
	if (!rc && samples)
		rc = pts_model_note(model, err,
				    "Samples were lost (%" PRId64 "), so functions' times are too "
				    "low; record with a lower --rate.",
				    samples);
	if (!rc && events)
		rc = pts_model_note(model, err,
				    "Events were lost (%" PRId64 "), so the timeline has gaps; "
				    "counts and bytes are still exact.",
				    events);
	return rc;
}

static int note_job(struct pts_model *model, struct pts_err *err)
{
	int rc = 0;

	if (!model->nodes.count) {
		model->complete = false;
		rc = pts_model_note(model, err,
				    "The folder has no node log, so nothing was measured; copy the "
				    "job's %s*%s files into it.",
				    PTS_NODE_LOG_PREFIX, PTS_LOG_SUFFIX);
	}
	if (!rc && !model->has_exit_status) {
		model->complete = false;
		rc = pts_model_note(model, err,
				    "%s has no end: the job is still running, or ptsample was "
				    "killed. The exit status is unknown.",
				    PTS_JOB_LOG);
	}
	return rc;
}

/* A log that fails stays NULL. The first such is opened again, for the reason. */
static void try_to_open(void *context, size_t index)
{
	const struct loader *loader = context;
	struct pts_node *node = &loader->model->nodes.items[index];
	struct pts_err unused;

	open_log(loader->dir, node->file, &node->log, &unused);
}

int pts_model_read_logs(struct pts_model *model, const char *dir, struct pts_err *err)
{
	struct loader loader = { model, dir };
	int rc = list_nodes(model, dir, err) ?: read_job(&loader, dir, err);

	if (!rc)
		pts_parallel_tasks(model->nodes.count, try_to_open, &loader);
	for (size_t i = 0; !rc && i < model->nodes.count; i++) {
		struct pts_node *node = &model->nodes.items[i];

		rc = node->log ? 0 : open_log(dir, node->file, &node->log, err);
		rc = rc ?: read_node(&loader, node, err);
	}
	pts_table_clear(&loader.clocks);
	if (rc)
		return rc;
	if (!loader.job_start.known)
		return pts_fail(err, -EBADMSG,
				"%s is not a recording: its %s is empty or damaged; copy the "
				"folder again, or record again",
				dir, PTS_JOB_LOG);
	if (!model->command) {
		model->complete = false;
		model->command = strdup("");
		if (!model->command)
			return pts_fail_memory(err);
	}
	model->start_realtime = loader.job_start.realtime;
	return note_job(model, err) ?: note_losses(model, err);
}
