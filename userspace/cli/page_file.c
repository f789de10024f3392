#include "cli/page_file.h"

#include "reports/html/report.h"

/* What follows a ";" is advice on options that these commands lack. */
static void warn(const struct pts_err *err)
{
	const char *advice = strrchr(err->text, ';') ?: strchr(err->text, '\0');

	fprintf(stderr,
		"ptsample: warning: no new " PTS_HTML_FILE
		": %.*s; try ptsample report DIR --format html -o FILE\n",
		(int)(advice - err->text), err->text);
}

void pts_page_file_write(struct pts_profile *profile, const char *path, const char *dir,
			 bool may_warn)
{
	struct pts_err err;

	if (pts_html_save(profile, path, dir, &err) && may_warn)
		warn(&err);
}

int pts_page_file_renew(int merge_rc, const char *dir)
{
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	struct pts_err err;

	if (merge_rc)
		return merge_rc;
	if (pts_profile_open(dir, NULL, &profile, &err))
		warn(&err);
	else
		pts_page_file_write(profile, dir, dir, true);
	return 0;
}

int pts_page_format_parse(const char *name, enum pts_format *format, bool *as_page,
			  struct pts_err *err)
{
	*as_page = !strcmp(name, "html");
	if (*as_page || !pts_format_parse(name, format, err))
		return 0;
	return pts_fail(err, -EINVAL, "unknown format \"%s\"; use text, csv, json or html", name);
}

int pts_page_file_merge(const char *dir, struct pts_err *err)
{
	PTS_AUTO(profile) struct pts_profile *profile = NULL;
	int rc = pts_profile_merge(dir, &profile, err);

	if (!rc)
		pts_page_file_write(profile, dir, dir, true);
	return rc;
}

int pts_page_check_output(bool as_page, const char *path, struct pts_err *err)
{
	if (as_page && !path && isatty(STDOUT_FILENO))
		return pts_fail(err, -EINVAL,
				"a page is for a browser, not a terminal; add -o FILE.html");
	return 0;
}
