/* For the commands that read a recording whose job may still be running. */
#ifndef PTS_CLI_CATCH_UP_H
#define PTS_CLI_CATCH_UP_H

#include <stdio.h>

/*
 * Has the agents write their logs, if those are old and the user may steer. Says on remarks that
 * the job is running, and how old the figures are. For any other folder it does nothing.
 */
void pts_catch_up(const char *dir, FILE *remarks);

#endif
