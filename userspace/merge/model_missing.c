/* Tells the user where the logs of missing ranks are to be found. */
#include "merge/model_parts.h"
#include "merge/visit.h"

struct clues {
	const struct pts_model *model;
	char spare_folder[128];
	char gone[256]; /* Logs that the folder had when the job ended. */
};

static int on_job(void *context, const void *data, struct pts_err *err)
{
	struct clues *clues = context;
	const struct pts_job_row *row = data;

	(void)err;
	snprintf(clues->spare_folder, sizeof(clues->spare_folder), "%s", row->spare_folder.data);
	return 0;
}

static bool has_log(const struct pts_model *model, const char *file)
{
	PTS_EACH(node, &model->nodes)
		if (!strcmp(node->file, file))
			return true;
	return false;
}

static int on_job_end(void *context, const void *data, struct pts_err *err)
{
	struct clues *clues = context;
	struct pts_bytes names = ((const struct pts_job_end_row *)data)->node_logs;

	(void)err;
	for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1) {
		size_t used = strlen(clues->gone), room = sizeof(clues->gone) - used;
		const char *name = names.data + at;

		if (has_log(clues->model, name))
			continue;
		if (strlen(name) + sizeof(", , ...") > room) {
			snprintf(clues->gone + used, room, ", ...");
			break;
		}
		snprintf(clues->gone + used, room, "%s%s", used ? ", " : "", name);
	}
	return 0;
}

int pts_model_note_missing(struct pts_model *model, const char *who, struct pts_err *err)
{
	struct clues clues = { model };
	int rc = pts_visit(model->job_log, pts_stream_of(PTS_KIND_JOB, 0), on_job, &clues, err);

	rc = rc
		     ?: pts_visit(model->job_log, pts_stream_of(PTS_KIND_JOB_END, 0), on_job_end,
				  &clues, err);
	if (rc)
		return rc;
	model->complete = false;
	if (*clues.gone)
		return pts_model_note(model, err,
				      "%s left no record, and the folder has lost %s since the job "
				      "ended; copy back what is lost.",
				      who, clues.gone);
	if (!*clues.spare_folder)
		return pts_model_note(model, err,
				      "%s left no record; if a node's log is elsewhere, copy it "
				      "into the folder.",
				      who);
	return pts_model_note(model, err,
			      "%s left no record. From each node that does not share this folder, "
			      "copy %s/" PTS_NODE_LOG_PREFIX "*" PTS_LOG_SUFFIX " into it, or the "
			      "same from that node's own folder of this name. If there is none, "
			      "install ptsample at the same path on every node, or start each rank "
			      "as ptsample -- PROGRAM.",
			      who, clues.spare_folder);
}
