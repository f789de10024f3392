#include "merge/merge.h"

#include "merge/shares.h"
#include "merge/site_labels.h"
#include "merge/store.h"

struct pts_merge {
	char *dir;
	struct pts_reduction reduction;
	struct pts_plan plan;
	struct pts_draft draft; /* In the first process. */
};

int pts_merge_open(const char *dir, struct pts_model *model, struct pts_merge **out,
		   struct pts_err *err)
{
	PTS_AUTO(merge) struct pts_merge *merge = calloc(1, sizeof(*merge));

	if (!merge)
		return pts_fail_memory(err);
	struct pts_reduction *reduction = &merge->reduction;

	merge->dir = strdup(dir);
	reduction->model = model;
	reduction->window = pts_window_span(&(struct pts_window){ -INFINITY, INFINITY });
	reduction->saved = pts_store_open(dir);
	reduction->namer = pts_namer_create(model);
	reduction->stacks = reduction->namer ? pts_stacks_create(reduction->namer) : NULL;
	if (!merge->dir || !reduction->stacks)
		return pts_fail_memory(err);
	pts_namer_reuse(reduction->namer, reduction->saved, true);

	int rc = pts_label_sites(model, reduction->namer, err);

	rc = rc ?: pts_plan_make(&merge->plan, model, err);
	if (!rc)
		*out = PTS_MOVE(merge);
	return rc;
}

void pts_merge_free(struct pts_merge *merge)
{
	if (!merge)
		return;
	pts_db_release(&merge->reduction.db);
	pts_draft_release(&merge->draft);
	pts_plan_release(&merge->plan);
	pts_stacks_free(merge->reduction.stacks);
	pts_namer_free(merge->reduction.namer);
	sqlite3_close_v2(merge->reduction.saved);
	free(merge->dir);
	free(merge);
}

static int64_t log_bytes(const struct pts_model *model)
{
	int64_t bytes = pts_log_length(model->job_log);

	PTS_EACH(node, &model->nodes)
		bytes += pts_log_length(node->log);
	return bytes;
}

int pts_merge_begin(struct pts_merge *merge, size_t shares, struct pts_merge_ticket *ticket,
		    struct pts_err *err)
{
	int rc = pts_draft_create(&merge->draft, merge->dir, shares, err);

	*ticket = (struct pts_merge_ticket){ .shares = shares,
					     .log_bytes = log_bytes(merge->reduction.model) };
	if (!rc)
		snprintf(ticket->name, sizeof(ticket->name), "%s",
			 basename(merge->draft.files.stem));
	return rc;
}

static int open_share(const struct pts_merge *merge, const struct pts_merge_ticket *ticket,
		      size_t share, sqlite3 **out, struct pts_err *err)
{
	struct pts_temporary files;
	char path[PATH_MAX];

	snprintf(files.stem, sizeof(files.stem), "%s/%s", merge->dir, ticket->name);
	pts_temporary_path(files.stem, share, path);
	if (access(path, W_OK))
		return pts_fail(err, -errno,
				"cannot write %s: %m; put the recording where all nodes see it",
				path);
	return pts_store_open_draft(path, out, err);
}

int pts_merge_reduce(struct pts_merge *merge, const struct pts_merge_ticket *ticket, size_t share,
		     struct pts_err *err)
{
	struct pts_reduction *reduction = &merge->reduction;
	PTS_AUTO(connection) sqlite3 *own = NULL;

	if (ticket->log_bytes != log_bytes(reduction->model))
		return pts_fail(err, -EAGAIN,
				"the logs in %s differ from one process to another; merge once the "
				"job has ended, in a folder that all nodes see",
				merge->dir);

	int rc = share ? open_share(merge, ticket, share, &own, err) : 0;

	reduction->db.handle = own ?: merge->draft.db;
	return rc ?: pts_shares_reduce_one(reduction, &merge->plan, share, ticket->shares, err);
}

int pts_merge_join(struct pts_merge *merge, struct pts_err *err)
{
	PTS_AUTO(connection) sqlite3 *published = NULL;
	int rc = pts_shares_join(&merge->reduction, &merge->draft.files, err);

	return rc ?: pts_draft_publish(&merge->draft, merge->dir, &published, err);
}
