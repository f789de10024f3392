/* For the commands that read a recording whose job may still be running. */
#ifndef PTS_CLI_CATCH_UP_H
#define PTS_CLI_CATCH_UP_H

#define PTS_RUNNING_NOTE_SIZE 160

/*
 * Has the agents write their logs, if those are old and the user may steer. Returns note, which
 * then says that the job is running and how old the figures are; or NULL if it is not running.
 */
const char *pts_catch_up(const char *dir, char note[PTS_RUNNING_NOTE_SIZE]);

#endif
