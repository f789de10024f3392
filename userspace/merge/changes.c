#include "merge/changes.h"

#include <limits.h>
#include <math.h>

#include "base/clock.h"
#include "merge/visit.h"

#define MOST_IN_NOTE 5

static const struct {
	const char *action, *phrase;
} names[PTS_CHANGE_LIMIT] = {
	[PTS_CHANGE_PAUSE] = { "pause", "paused" },
	[PTS_CHANGE_RESUME] = { "resume", "resumed" },
	[PTS_CHANGE_RATE] = { "rate", "rate" },
	[PTS_CHANGE_TRACE_AUTO] = { "trace auto", "trace auto" },
	[PTS_CHANGE_TRACE_ALL] = { "trace all", "trace all" },
	[PTS_CHANGE_TRACE_OFF] = { "trace off", "trace off" },
	[PTS_CHANGE_DELAY] = { "delay", NULL },
	[PTS_CHANGE_DELAY_OVER] = { "delay over", "began after --delay" },
	[PTS_CHANGE_DURATION_OVER] = { "duration over", "stopped after --duration" },
};

/* One node's. */
struct history {
	struct pts_node *node;
	const struct pts_model *model;
	int64_t time; /* Job time. What follows is summed up to it. */
	double recorded_ns, hz_ns;
	int64_t delay_ns;
	bool is_paused, has_paused, has_resumed, has_changed_rate, has_changed_trace;
	int64_t told;
	char text[256];
};

static bool is_known(const struct pts_change_row *row)
{
	return row->what >= 0 && row->what < PTS_CHANGE_LIMIT;
}

static void run_until(struct history *history, int64_t node_time)
{
	int64_t time = pts_node_time(history->node, node_time);
	double ns = history->is_paused ? 0 : fmax((double)time - (double)history->time, 0);

	history->recorded_ns += ns;
	history->hz_ns += ns * history->node->last_rate_hz;
	history->time = time;
}

/* Job time, by the instant that all nodes were given, and not by when one got round to it. */
static int64_t due_ns(const struct pts_model *model, const struct pts_change_row *row)
{
	int64_t ns = pts_max(row->realtime, 0) - pts_max(model->start_realtime, 0);

	return pts_excisions_apply(&model->frozen, pts_clamp(ns, 0, PTS_TIME_LIMIT));
}

static void tell(struct history *history, const struct pts_change_row *row)
{
	size_t length = strlen(history->text);
	char rate[16] = "";

	if (!names[row->what].phrase || ++history->told > MOST_IN_NOTE)
		return;
	if (row->what == PTS_CHANGE_RATE)
		snprintf(rate, sizeof(rate), " %d Hz", history->node->last_rate_hz);
	snprintf(history->text + length, sizeof(history->text) - length, "%s%s%s at %.1f s",
		 length ? ", " : "", names[row->what].phrase, rate,
		 pts_seconds(due_ns(history->model, row)));
}

static int on_change(void *context, const void *data, struct pts_err *err)
{
	struct history *history = context;
	const struct pts_change_row *row = data;

	(void)err;
	if (!is_known(row))
		return 0;
	run_until(history, row->time);
	if (row->what == PTS_CHANGE_RATE) {
		history->node->last_rate_hz = (int)pts_clamp(row->value, 1, INT_MAX);
		history->has_changed_rate = true;
	} else if (row->what >= PTS_CHANGE_TRACE_AUTO && row->what <= PTS_CHANGE_TRACE_OFF) {
		history->has_changed_trace = true;
	} else {
		history->is_paused =
			row->what != PTS_CHANGE_RESUME && row->what != PTS_CHANGE_DELAY_OVER;
		history->has_resumed |= !history->is_paused;
		history->has_paused |= row->what == PTS_CHANGE_PAUSE;
	}
	if (row->what == PTS_CHANGE_DELAY)
		history->delay_ns = pts_duration(row->value);
	tell(history, row);
	return 0;
}

static int read_history(struct history *history, struct pts_err *err)
{
	struct pts_node *node = history->node;
	int rc = pts_visit(node->log, pts_stream_of(PTS_KIND_CHANGE, 0), on_change, history, err);

	run_until(history, node->last_tick);
	if (history->has_changed_rate && history->recorded_ns > 0)
		node->rate_hz = (int)fmin(round(history->hz_ns / history->recorded_ns), INT_MAX);
	return rc;
}

/* The node with the longest history speaks for all, as the others may have ended sooner. */
static int add_note(struct pts_model *model, const struct history *longest, struct pts_err *err)
{
	if (longest->told)
		return pts_model_note(
			model, err, "The recording was changed: %s%s.", longest->text,
			longest->told > MOST_IN_NOTE ? "; the table changes has the rest" : "");
	return 0;
}

int pts_model_read_changes(struct pts_model *model, struct pts_err *err)
{
	struct history longest = { 0 };
	int64_t delay_ns = 0;
	bool has_resumed = false;

	PTS_EACH(node, &model->nodes) {
		struct history history = { node, model, pts_node_time(node, node->first_tick) };
		int rc = read_history(&history, err);

		if (rc)
			return rc;
		model->trace_changed |= history.has_changed_trace;
		has_resumed |= history.has_resumed;
		delay_ns = pts_max(delay_ns, history.delay_ns);
		if (history.told > longest.told)
			longest = history;
	}
	if (model->trace_changed)
		model->trace_off = model->trace_all = false;
	if (has_resumed || !delay_ns || longest.has_paused)
		return add_note(model, &longest, err);
	model->is_all_delay = true;
	if (!model->has_exit_status)
		return pts_model_note(model, err,
				      "Nothing is recorded until --delay %g has passed.",
				      pts_seconds(delay_ns));
	return pts_model_note(
		model, err,
		"The job ended after %.3g s, before --delay %g had passed, so nothing "
		"was recorded; use a shorter --delay.",
		pts_seconds(model->elapsed_ns), pts_seconds(delay_ns));
}

struct table_writer {
	struct pts_db *db;
	const struct pts_node *node;
};

static int write_change(void *context, const void *data, struct pts_err *err)
{
	const struct table_writer *writer = context;
	const struct pts_change_row *row = data;

	(void)err;
	if (is_known(row))
		PTS_DB_RUN(writer->db, "INSERT INTO changes VALUES (?, ?, ?, ?)",
			   pts_db_text(writer->node->host),
			   pts_db_seconds(pts_max(pts_node_time(writer->node, row->time), 0)),
			   pts_db_text(names[row->what].action),
			   pts_db_if(row->what == PTS_CHANGE_RATE, pts_db_int(row->value)));
	return 0;
}

int pts_changes_write(struct pts_db *db, const struct pts_node *node, struct pts_err *err)
{
	struct table_writer writer = { db, node };

	return pts_visit(node->log, pts_stream_of(PTS_KIND_CHANGE, 0), write_change, &writer, err);
}
