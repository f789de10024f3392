/* An output that is a folder. It appears only once it is whole, and replaces nothing. */
#ifndef PTS_REPORTS_EXPORT_FOLDER_H
#define PTS_REPORTS_EXPORT_FOLDER_H

#include "base/error.h"

struct pts_new_folder {
	char *path, *draft;
};

/* Makes draft. Gives -EINVAL if path holds anything, or belongs to the recording in dir. */
PTS_MUST_CHECK int pts_new_folder_open(struct pts_new_folder *folder, const char *path,
				       const char *dir, struct pts_err *err);
PTS_MUST_CHECK int pts_new_folder_commit(struct pts_new_folder *folder, struct pts_err *err);
/* For PTS_AUTO(new_folder), on one that starts as zeros. Discards what is not committed. */
void pts_drop_new_folder(struct pts_new_folder *folder);

#endif
