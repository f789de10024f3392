#ifndef PTS_CLI_EXPORT_H
#define PTS_CLI_EXPORT_H

#include "reports/export/export.h"

/* ptsample export. Without write_otf2, that format is left to the program that has the library. */
int pts_export_run(int argc, char **argv, pts_export_writer *write_otf2, struct pts_err *err);

#endif
