/* DIR/report.html. A failure to write it is a warning: the recording is whole without it. */
#ifndef PTS_CLI_PAGE_FILE_H
#define PTS_CLI_PAGE_FILE_H

#include "merge/profile.h"
#include "reports/table.h"

/* dir is the user's name for the folder at path. */
void pts_page_file_write(struct pts_profile *profile, const char *path, const char *dir,
			 bool may_warn);
/* Writes it if merge_rc, the result of a merge of dir, is 0. Returns merge_rc. */
int pts_page_file_renew(int merge_rc, const char *dir);
/* Merges dir in this process alone, and writes it. Returns the result of the merge. */
PTS_MUST_CHECK int pts_page_file_merge(const char *dir, struct pts_err *err);

/* The value of --format, for a command that can also write a page. */
PTS_MUST_CHECK int pts_page_format_parse(const char *name, enum pts_format *format, bool *as_page,
					 struct pts_err *err);
/* Refuses to pour a page into a terminal. path is the value of -o, or NULL. */
PTS_MUST_CHECK int pts_page_check_output(bool as_page, const char *path, struct pts_err *err);

#endif
