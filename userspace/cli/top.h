#ifndef PTS_CLI_TOP_H
#define PTS_CLI_TOP_H

#include "top/session.h"

/* The command. Without a screen, it hands the call over to the program that has one. */
int pts_top_run(int argc, char **argv, pts_top_screen *screen, struct pts_err *err);

#endif
