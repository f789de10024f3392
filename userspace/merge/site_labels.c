#include "merge/site_labels.h"

#include <inttypes.h>

static int label_site(struct pts_namer *namer, const struct pts_rank *rank, struct pts_site *site,
		      struct pts_err *err)
{
	const struct pts_location *location;
	int rc = pts_namer_locate(namer, rank->node, site->object, site->address, &location, err);
	char *label;

	if (rc)
		return rc;
	const struct pts_line *call = location->lines;
	const char *caller = call->function->name, *object = call->function->object;

	if (call->file)
		rc = asprintf(&label, "%s (%s:%d)", caller, basename(call->file), call->line);
	else
		rc = asprintf(&label, "%s (%s%s0x%" PRIx64 ")", caller, object, *object ? "+" : "",
			      site->address);
	if (rc < 0)
		return pts_fail_memory(err);
	site->call = call;
	site->label = pts_namer_intern(namer, label);
	free(label);
	site->callee =
		pts_namer_function(namer, (struct pts_function){ site->function, rank->library_file,
								 .named = true, .is_mpi = true });
	return site->label && site->callee ? 0 : pts_fail_memory(err);
}

int pts_label_sites(struct pts_model *model, struct pts_namer *namer, struct pts_err *err)
{
	int rc = 0;

	PTS_EACH(rank, &model->ranks)
		PTS_TABLE_EACH(struct pts_site, site, &rank->sites)
			rc = rc ?: label_site(namer, rank, site, err);
	return rc;
}
