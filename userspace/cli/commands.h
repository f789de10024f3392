/*
 * One function per command. argv[0] is the command's name. Each returns the exit status, and leaves
 * in err, which starts out empty, the line that main() is to print.
 */
#ifndef PTS_CLI_COMMANDS_H
#define PTS_CLI_COMMANDS_H

#include "base/error.h"

enum {
	PTS_EXIT_FAILURE = 1,
	PTS_EXIT_USAGE = 2
};

int pts_command_record(int argc, char **argv, struct pts_err *err);
int pts_command_report(int argc, char **argv, struct pts_err *err);
int pts_command_query(int argc, char **argv, struct pts_err *err);
int pts_command_export(int argc, char **argv, struct pts_err *err);
int pts_command_merge(int argc, char **argv, struct pts_err *err);
int pts_command_predict(int argc, char **argv, struct pts_err *err);
int pts_command_doctor(int argc, char **argv, struct pts_err *err);
int pts_command_events(int argc, char **argv, struct pts_err *err);
int pts_command_calibrate(int argc, char **argv, struct pts_err *err);
int pts_command_scale(int argc, char **argv, struct pts_err *err);
int pts_command_diff(int argc, char **argv, struct pts_err *err);
int pts_command_attach(int argc, char **argv, struct pts_err *err);
int pts_command_ctl(int argc, char **argv, struct pts_err *err);
int pts_command_top(int argc, char **argv, struct pts_err *err);

#endif
