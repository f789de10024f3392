/* ptsample export, with OTF2: a program of its own, so that no other run needs that library. */
#include "cli/export.h"
#include "cli/progress_line.h"

int main(int argc, char **argv)
{
	struct pts_err err = { "" };

	if (isatty(STDERR_FILENO))
		pts_progress_line_enable();

	int status = pts_export_run(argc, argv, pts_export_otf2, &err);

	if (err.text[0])
		fprintf(stderr, "ptsample: %s\n", err.text);
	return status;
}
