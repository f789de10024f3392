#ifndef PTS_MERGE_SITE_LABELS_H
#define PTS_MERGE_SITE_LABELS_H

#include "merge/namer.h"

/* Sets label and call in every site of the model. They live as long as namer. */
PTS_MUST_CHECK int pts_label_sites(struct pts_model *model, struct pts_namer *namer,
				   struct pts_err *err);

#endif
