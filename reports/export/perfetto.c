/*
 * Chrome's trace JSON. Each slice ends a nanosecond early: readers sort by floating-point times,
 * and would otherwise confuse its end with the start of the next.
 */
#include <inttypes.h>
#include <jansson.h>

#include "base/progress.h"
#include "base/utf8.h"
#include "merge/marks.h"
#include "merge/reduce_kernel.h"
#include "reports/export/series.h"

/* A time that is not negative, in microseconds. */
#define US "%" PRId64 ".%03d"
#define AS_US(ns) (ns) / 1000, (int)((ns) % 1000)
/* A counter's readings that are further apart than this have a pause between them. */
#define PAUSE_NS 1000000

enum kind {
	STACKS,
	CALLS,
	DELAYS,
	REGIONS,
	PROBES
};

struct track {
	int64_t pid, tid;
	int64_t end_ns;		     /* Of its last slice. */
	const struct pts_path *open; /* The stack whose slices have not ended. */
	struct call {
		const char *name, *site; /* name is NULL if no call awaits more of its rows. */
		struct pts_span span;
		int64_t bytes, polls;
	} call;
};

struct trace {
	struct pts_export *export;
	const struct pts_rank *rank;
	struct pts_table texts;	     /* From a string to its JSON, which it owns. */
	struct pts_table tracks;     /* From rank, thread and kind. */
	struct pts_table busy;	     /* The addresses of the present rank's tracks. */
	const struct pts_node *node; /* The last one that was named. */
	int64_t first_node_pid, last_id, flows;
	bool has_events;
};

static const char *quote(struct trace *trace, const char *text)
{
	const size_t size = strlen(text);
	char **json =
		pts_export_obtain(trace->export, &trace->texts, text, size, sizeof(*json), NULL);

	if (json && !*json) {
		PTS_AUTO(memory) char *mended = pts_utf8_mend(text, size);
		json_t *string = json_string(mended);

		*json = pts_export_need(trace->export,
					json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
		json_decref(string);
	}
	return json && *json ? *json : "null";
}

/* Leaves the event's object open. */
static FILE *begin(struct trace *trace, char phase, const char *name, const struct track *track,
		   int64_t ns)
{
	fprintf(trace->export->out,
		"%s\n{\"ph\":\"%c\",\"name\":%s,\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"ts\":" US,
		trace->has_events ? "," : "", phase, quote(trace, name), track->pid, track->tid,
		AS_US(ns));
	trace->has_events = true;
	return trace->export->out;
}

static int64_t slice_length(struct pts_span span)
{
	return pts_max(span.to - span.from - 1, 1);
}

/* Leaves the event's arguments open. */
static FILE *begin_slice(struct trace *trace, const char *category, const char *name,
			 const struct track *track, struct pts_span span)
{
	fprintf(begin(trace, 'X', name, track, span.from),
		",\"dur\":" US ",\"cat\":\"%s\",\"args\":{", AS_US(slice_length(span)), category);
	return trace->export->out;
}

static void name_process(struct trace *trace, int64_t pid, const char *name)
{
	const struct track process = { pid, pid };

	fprintf(begin(trace, 'M', "process_name", &process, 0), ",\"args\":{\"name\":%s}}",
		quote(trace, name));
	fprintf(begin(trace, 'M', "process_sort_index", &process, 0),
		",\"args\":{\"sort_index\":%" PRId64 "}}", pid);
}

/* Viewers keep pid 0 for the kernel's idle task. */
static int64_t pid_of(int rank)
{
	return (int64_t)rank + 1;
}

static struct track *track_of(struct trace *trace, const struct pts_rank *rank, int64_t tid,
			      enum kind kind)
{
	static const char *const kinds[] = { "samples", "MPI", "waiting for a CPU", "regions",
					     "probes" };
	const int64_t key[] = { rank->rank, tid, kind };
	char name[PTS_TRACK_NAME_SIZE];
	bool is_new;
	struct track *track = pts_export_obtain(trace->export, &trace->tracks, key, sizeof(key),
						sizeof(*track), &is_new);

	if (!track || !is_new)
		return track;
	*track = (struct track){ pid_of(rank->rank), ++trace->last_id };
	pts_export_obtain(trace->export, &trace->busy, &track, sizeof(void *), 1, NULL);
	pts_export_name_thread(rank, tid, kinds[kind], name);
	fprintf(begin(trace, 'M', "thread_name", track, 0), ",\"args\":{\"name\":%s}}",
		quote(trace, name));
	return track;
}

/* Ends the open slices that kept, which may be NULL, does not share. */
static void leave_stack(struct trace *trace, struct track *track, const struct pts_path *kept)
{
	for (; track->open; track->open = track->open->caller) {
		while (kept && kept->depth > track->open->depth)
			kept = kept->caller;
		if (kept == track->open)
			return;
		fputs(",\"cat\":\"samples\"}",
		      begin(trace, 'E', track->open->function->name, track, track->end_ns - 1));
	}
}

/* A slice lasts as long as its samples weigh. Samples jitter, so each follows on from the last. */
static void on_sample(void *context, const struct pts_export_sample *sample)
{
	struct trace *trace = context;
	struct pts_export *export = trace->export;
	struct track *track = track_of(trace, sample->rank, sample->tid, STACKS);
	const int64_t start_ns = pts_max(sample->ns - sample->weight_ns, 0);

	if (!track || sample->weight_ns < 2 || !pts_export_unfold(export, sample->stack.path))
		return;
	if (!track->open || start_ns - track->end_ns >= sample->weight_ns) {
		leave_stack(trace, track, NULL);
		track->end_ns = start_ns;
	}
	leave_stack(trace, track, sample->stack.path);
	for (size_t i = track->open ? track->open->depth : 0; i < export->frames.count; i++)
		fputs(",\"cat\":\"samples\"}",
		      begin(trace, 'B', export->frames.items[i]->name, track, track->end_ns));
	track->open = sample->stack.path;
	track->end_ns = pts_add(track->end_ns, sample->weight_ns);
}

static void finish_call(struct trace *trace, struct track *track)
{
	const struct call *call = &track->call;

	if (!call->name)
		return;
	fprintf(begin_slice(trace, "mpi", call->name, track, call->span),
		"\"site\":%s,\"%s\":%" PRId64 "}}", quote(trace, call->site),
		call->polls ? "polls" : "bytes", call->polls ?: call->bytes);
	track->call.name = NULL;
}

static void on_event(void *context, const struct pts_event *event, int64_t token)
{
	struct trace *trace = context;
	const struct pts_event_row *row = event->row;
	struct pts_span span;

	(void)token;
	if (pts_event_is_note(row) || !pts_export_cut(trace->export, event, &span))
		return;
	struct track *track = track_of(trace, event->rank, event->tid, CALLS);

	if (!track)
		return;
	if (!(row->flags & PTS_EVENT_SAME_CALL))
		finish_call(trace, track);
	if (row->op == PTS_OP_GAP) {
		const bool is_pause = !row->bytes && pts_mask_ns(event->rank->recorded, span) <
							     span.to - span.from;

		fputs("}}", begin_slice(trace, "gap", is_pause ? "[not recorded]" : "[not traced]",
					track, span));
	} else if (pts_event_starts_call(row)) {
		const struct pts_site *site = pts_rank_site(event->rank, row->site);

		track->call = (struct call){ pts_export_call_name(event), site ? site->label : "",
					     span, 0, row->op == PTS_OP_POLLS ? row->bytes : 0 };
	}
	pts_accumulate(&track->call.bytes, pts_event_bytes(row));
}

/* culprit may be NULL. A pool that reaches back over the wait before is moved, to keep the sum. */
static void write_delay(struct trace *trace, int64_t tid, struct pts_span span, bool is_preempted,
			const char *culprit)
{
	span = pts_span_within(span, pts_rank_span(trace->rank, trace->export->span));
	if (!pts_mask_ns(trace->rank->mask, span))
		return;
	struct track *track = track_of(trace, trace->rank, tid, DELAYS);

	if (!track)
		return;
	const int64_t overlap_ns = pts_max(track->end_ns - span.from, 0);

	span = (struct pts_span){ span.from + overlap_ns, pts_add(span.to, overlap_ns) };
	track->end_ns = span.to;
	fprintf(begin_slice(trace, "cpu", is_preempted ? "preempted" : "waking up", track, span),
		"%s%s}}", culprit ? "\"by\":" : "", culprit ? quote(trace, culprit) : "");
}

static void on_delay(void *context, const void *data)
{
	struct trace *trace = context;
	const struct pts_delay_row *row = data;
	const struct pts_node *node = trace->rank->node;
	const int64_t *rank =
		pts_table_find(&node->ranks_by_process, &row->process, sizeof(row->process));
	char name[sizeof("rank -2147483648")];

	if (rank)
		snprintf(name, sizeof(name), "rank %d", (int)*rank);
	write_delay(trace, row->tid, pts_node_span_until(node, row->time, row->duration_ns),
		    row->preempted, rank ? name : pts_runner_name(row->runner, row->name.data));
}

static void on_off_cpu(void *context, const void *data)
{
	struct trace *trace = context;
	const struct pts_off_cpu_row *row = data;

	if (row->preempted)
		write_delay(trace, row->tid,
			    pts_node_span_until(trace->rank->node, row->time, row->duration_ns),
			    true, NULL);
}

static int on_stay(void *context, const struct pts_stay *stay, struct pts_err *err)
{
	struct trace *trace = context;
	const struct pts_span span = pts_span_within(stay->span, trace->export->span);
	const enum kind kind = stay->mark->kind == PTS_MARK_REGION ? REGIONS : PROBES;
	const bool is_wanted = span.from < span.to && pts_span_meets_region(trace->rank, span);
	const struct track *track =
		is_wanted ? track_of(trace, trace->rank, stay->tid, kind) : NULL;

	(void)err;
	if (track)
		fputs("}}", begin_slice(trace, pts_mark_kind_name(stay->mark->kind),
					stay->mark->name, track, span));
	return pts_export_goes_on(trace->export) ? 0 : trace->export->rc;
}

static void write_stays(struct trace *trace)
{
	struct pts_export *export = trace->export;
	PTS_AUTO(marks) struct pts_marks marks = { 0 };

	export->rc = export->rc ?: pts_marks_load(trace->rank, &marks, export->err);
	export->rc = export->rc ?: pts_marks_each_stay(&marks, on_stay, trace, export->err);
}

static void write_rank(struct trace *trace, const struct pts_rank *rank)
{
	struct pts_export *export = trace->export;
	char name[PTS_TRACK_NAME_SIZE];

	trace->rank = rank;
	snprintf(name, sizeof(name), "rank %d on %s", rank->rank, rank->node->host ?: "?");
	name_process(trace, pid_of(rank->rank), name);
	pts_export_samples(export, rank, on_sample, trace);
	pts_export_events(export, rank, on_event, trace);
	write_stays(trace);

	const int64_t last_id = trace->last_id;

	pts_export_rows(export, rank, PTS_KIND_DELAY, on_delay, trace);
	if (trace->last_id == last_id) /* Only eBPF tells who had the CPU. */
		pts_export_rows(export, rank, PTS_KIND_OFF_CPU, on_off_cpu, trace);
	PTS_TABLE_EACH(char, entry, &trace->busy) {
		struct track *track = *(struct track *const *)pts_table_key(entry);

		leave_stack(trace, track, NULL);
		finish_call(trace, track);
	}
	pts_table_clear(&trace->busy);
}

static const struct track *calls_of(const struct trace *trace, int rank, int64_t tid)
{
	const int64_t key[] = { rank, tid, CALLS };

	return pts_table_find(&trace->tracks, key, sizeof(key));
}

/* The arrow ends on a mark in the last nanosecond of the call that completed the receive. */
static void on_message(void *context, const struct pts_message *message)
{
	struct trace *trace = context;
	const struct track *from = calls_of(trace, message->src, message->send.tid);
	const struct track *to = calls_of(trace, message->dst, message->receive.tid);
	const struct pts_span call = { message->receive.start_ns, message->receive.end_ns };
	const int64_t ns = pts_max(call.from + slice_length(call) - 1, message->send.start_ns + 1);

	if (!from || !to)
		return;
	fprintf(begin(trace, 's', "message", from, message->send.start_ns),
		",\"cat\":\"mpi\",\"id\":%" PRId64 "}", ++trace->flows);
	fprintf(begin(trace, 'f', "message", to, ns),
		",\"cat\":\"mpi\",\"bp\":\"e\",\"id\":%" PRId64 "}", trace->flows);
	fprintf(begin(trace, 'i', "received", to, ns),
		",\"cat\":\"mpi\",\"s\":\"t\",\"args\":{\"src\":%d,\"tag\":%" PRId64
		",\"bytes\":%" PRId64 "}}",
		message->src, message->tag, message->bytes);
}

static void write_value(struct trace *trace, const struct pts_export_series *series, int64_t ns,
			double value)
{
	const int64_t node_pid =
		trace->first_node_pid + (series->node - trace->export->model->nodes.items);
	const int64_t pid = series->rank ? pid_of(series->rank->rank) : node_pid;
	const struct track process = { pid, pid };

	if (!series->rank && trace->node != series->node) {
		char name[PTS_TRACK_NAME_SIZE];

		trace->node = series->node;
		snprintf(name, sizeof(name), "node %s", series->node->host ?: "?");
		name_process(trace, pid, name);
	}
	fprintf(begin(trace, 'C', series->name, &process, pts_max(ns, 0)),
		",\"args\":{\"%s%s\":%.10g}}", series->unit, series->is_level ? "" : "/s",
		isfinite(value) ? value : 0);
}

static void end_series(void *context, const struct pts_export_series *series)
{
	if (!series->is_level)
		write_value(context, series, series->last_ns, 0);
}

/* A viewer holds a value until the next, so a rate goes at the start of its interval. */
static void on_point(void *context, const struct pts_export_series *series, struct pts_span span,
		     double value)
{
	if (series->is_level) {
		write_value(context, series, span.to, value);
		return;
	}
	if (series->points && span.from > series->last_ns + PAUSE_NS)
		end_series(context, series);
	write_value(context, series, span.from, value / pts_seconds(span.to - span.from));
}

void pts_export_perfetto(struct pts_export *export)
{
	struct trace trace = { export, .first_node_pid = 1 };
	const struct pts_series_visitor visitor = { on_point, end_series, NULL, &trace };
	PTS_TASK("exporting ranks", (int64_t) export->ranks.count);

	PTS_EACH(rank, &export->ranks)
		trace.first_node_pid = pid_of((*rank)->rank) + 1;
	trace.last_id = trace.first_node_pid + (int64_t) export->model->nodes.count;
	if (isatty(fileno(export->out)))
		pts_progress_results();
	fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", export->out);
	PTS_EACH(rank, &export->ranks) {
		write_rank(&trace, *rank);
		pts_progress_add(1);
	}
	pts_export_messages(export, on_message, NULL, &trace);
	pts_export_series(export, &visitor);
	if (!export->rc)
		fputs("\n]}\n", export->out);
	PTS_TABLE_EACH(void, json, &trace.texts)
		free(*(char **)json);
	pts_table_clear(&trace.texts);
	pts_table_clear(&trace.tracks);
}
