#include "reports/export/export.h"

#include "base/progress.h"
#include "merge/frozen.h"

#define EVENT_BITS 40 /* Of a token. */

int pts_export_prepare(struct pts_export *export, const struct pts_request *request)
{
	const struct pts_model *model = export->model = pts_profile_model(request->profile);
	int64_t last_ns = pts_duration(model->elapsed_ns);

	export->profile = request->profile;
	export->places = calloc(model->ranks.count + 1, sizeof(*export->places));
	if (!export->places)
		return pts_fail_memory(export->err);
	PTS_EACH(node, &model->nodes)
		last_ns = pts_max(last_ns, node->last_ns);
	for (size_t i = 0; i < model->ranks.count; i++) {
		const struct pts_rank *rank = &model->ranks.items[i];

		export->places[i] = -1;
		last_ns = pts_max(last_ns, rank->end_ns);
		if (!pts_rank_list_has(&request->ranks, rank->rank) || pts_rank_is_left_out(rank))
			continue;
		if (!PTS_PUSH(&export->ranks))
			return pts_fail_memory(export->err);
		export->places[i] = (int)export->ranks.count - 1;
		export->ranks.items[export->places[i]] = rank;
	}
	export->span = pts_span_within((struct pts_span){ 0, last_ns + 1 },
				       pts_window_span(&request->window));
	return 0;
}

void pts_drop_export(struct pts_export *export)
{
	free(export->ranks.items);
	free(export->places);
	free(export->frames.items);
}

bool pts_export_goes_on(struct pts_export *export)
{
	if (!export->rc && *export->stop)
		export->rc = pts_fail(export->err, -EINTR, "the export was interrupted");
	if (!export->rc && export->out && ferror_unlocked(export->out))
		export->rc = pts_stream_flush(export->out, export->err);
	return !export->rc;
}

void *pts_export_need(struct pts_export *export, void *pointer)
{
	if (!pointer && !export->rc)
		export->rc = pts_fail_memory(export->err);
	return pointer;
}

void *pts_export_obtain(struct pts_export *export, struct pts_table *table, const void *key,
			size_t key_size, size_t value_size, bool *created)
{
	return pts_export_need(export, pts_table_obtain(table, key, key_size, value_size, created));
}

int pts_export_place(const struct pts_export *export, int64_t rank)
{
	const struct pts_rank *found = pts_model_rank(export->model, rank);

	return found ? export->places[found - export->model->ranks.items] : -1;
}

bool pts_export_unfold(struct pts_export *export, const struct pts_path *path)
{
	export->frames.count = 0;
	if (!pts_export_need(export, (void *)PTS_EXTEND(&export->frames, path->depth)))
		return false;
	for (; path; path = path->caller)
		export->frames.items[path->depth - 1] = path->function;
	return true;
}

void pts_export_name_thread(const struct pts_rank *rank, int64_t tid, const char *what,
			    char name[PTS_TRACK_NAME_SIZE])
{
	const struct pts_listed_thread *thread = pts_table_find(&rank->threads, &tid, sizeof(tid));

	if (thread)
		snprintf(name, PTS_TRACK_NAME_SIZE, "thread %d (%s): %s", thread->number,
			 thread->name, what);
	else
		snprintf(name, PTS_TRACK_NAME_SIZE, "tid %lld: %s", (long long)tid, what);
}

bool pts_export_cut(const struct pts_export *export, const struct pts_event *event,
		    struct pts_span *span)
{
	*span = pts_span_within(export->span, (struct pts_span){ event->start_ns, event->end_ns });
	if (event->row->op == PTS_OP_GAP && (event->is_end || pts_gap_is_of_others(event->row)))
		return false;
	if (event->row->op != PTS_OP_GAP &&
	    !pts_mask_has_call(event->rank->region,
			       (struct pts_span){ event->start_ns, event->end_ns }))
		return false;
	return event->start_ns < export->span.to && event->end_ns >= export->span.from;
}

const char *pts_export_call_name(const struct pts_event *event)
{
	const struct pts_site *site = pts_rank_site(event->rank, event->row->site);

	return site ? site->callee->name : "[MPI]";
}

void pts_export_rows(struct pts_export *export, const struct pts_rank *rank, enum pts_kind kind,
		     void (*visit)(void *context, const void *row), void *context)
{
	PTS_EACH(process, &rank->processes) {
		PTS_AUTO(cursor)
		struct pts_cursor *cursor = pts_export_need(
			export, pts_cursor_open(rank->node->log, pts_stream_of(kind, *process)));

		for (const void *row;
		     pts_export_goes_on(export) && (row = pts_cursor_next(cursor));)
			visit(context, row);
		export->rc = export->rc ?: pts_cursor_status(cursor, export->err);
	}
}

struct sampling {
	struct pts_export *export;
	const struct pts_rank *rank;
	void (*visit)(void *context, const struct pts_export_sample *sample);
	void *context;
};

static void on_sample(void *context, const void *data)
{
	const struct sampling *sampling = context;
	struct pts_export *export = sampling->export;
	const struct pts_rank *rank = sampling->rank;
	const struct pts_sample_row *row = data;
	struct pts_export_sample sample = { rank, row->tid, pts_sample_time(rank->node, row->time),
					    pts_duration(row->weight_ns) };

	if (!pts_rank_has(rank, pts_rank_span(rank, export->span), sample.ns))
		return;
	export->rc = pts_stacks_resolve(pts_profile_stacks(export->profile), rank, row->stack,
					row->site, &sample.stack, export->err);
	if (!export->rc)
		sampling->visit(sampling->context, &sample);
}

void pts_export_samples(struct pts_export *export, const struct pts_rank *rank,
			void (*visit)(void *context, const struct pts_export_sample *sample),
			void *context)
{
	struct sampling sampling = { export, rank, visit, context };

	pts_export_rows(export, rank, PTS_KIND_SAMPLE, on_sample, &sampling);
}

/* Gaps are not counted: whether one shows depends on the damage that has been met so far. */
static int64_t next_token(const struct pts_export *export, const struct pts_event *event,
			  int64_t *count)
{
	*count += event->row->op != PTS_OP_GAP;
	return (event->rank - export->model->ranks.items) << EVENT_BITS | *count;
}

static bool next_event(struct pts_export *export, struct pts_events *events,
		       const struct pts_event **event)
{
	int rc = pts_export_goes_on(export) ? pts_events_next(events, event, export->err) : 0;

	if (rc < 0)
		export->rc = rc;
	return rc > 0;
}

void pts_export_events(struct pts_export *export, const struct pts_rank *rank,
		       pts_export_event_visitor *visit, void *context)
{
	PTS_AUTO(events) struct pts_events *events = NULL;
	int64_t count = 0;

	export->rc =
		export->rc
			?: pts_events_open_for_matching(export->model, rank, &events, export->err);
	for (const struct pts_event *event; next_event(export, events, &event);)
		visit(context, event, next_token(export, event, &count));
}

/* Also counts the message. */
static bool is_whole(struct pts_export *export, const struct pts_message *message)
{
	if (pts_export_place(export, message->src) < 0 ||
	    !pts_span_has(export->span, message->send.start_ns) ||
	    !pts_message_is_in_region(export->model, message))
		return false;

	const bool whole = message->matched && pts_export_place(export, message->dst) >= 0 &&
			   pts_span_has(export->span, message->receive.end_ns) &&
			   pts_mask_has_call(pts_model_rank(export->model, message->dst)->region,
					     (struct pts_span){ message->receive.start_ns,
								message->receive.end_ns });

	++*(whole ? &export->messages : &export->left_out);
	return whole;
}

void pts_export_messages(struct pts_export *export,
			 void (*on_message)(void *context, const struct pts_message *message),
			 pts_export_event_visitor *on_event, void *context)
{
	const struct pts_model *model = export->model;
	PTS_AUTO(matching) struct pts_matching *matching = NULL;
	PTS_AUTO(events) struct pts_events *events = NULL;
	PTS_AUTO(memory)
	int64_t *counts = pts_export_need(export, calloc(model->ranks.count + 1, sizeof(*counts)));
	const struct pts_message *message;
	PTS_TASK("matching messages", 0);

	export->rc = export->rc ?: pts_matching_open_fed(model, NULL, &matching, export->err);
	export->rc = export->rc ?: pts_events_open_for_matching(model, NULL, &events, export->err);
	for (const struct pts_event *event; counts && next_event(export, events, &event);) {
		const ptrdiff_t index = event->rank - model->ranks.items;
		const int64_t token = next_token(export, event, &counts[index]);

		export->rc = pts_matching_take(matching, event, token, export->err);
		if (on_event && export->places[index] >= 0)
			on_event(context, event, token);
		while ((message = pts_matching_ready(matching)))
			if (is_whole(export, message))
				on_message(context, message);
	}
	while (pts_export_goes_on(export)) {
		int rc = pts_matching_next(matching, &message, export->err);

		if (rc <= 0) {
			export->rc = rc;
			return;
		}
		if (is_whole(export, message))
			on_message(context, message);
	}
}
