#ifndef PTS_LAUNCH_PROGRAM_NAME_H
#define PTS_LAUNCH_PROGRAM_NAME_H

/* What a user would call the job: "lmp" for mpirun -n 2 lmp -in INPUT. Points into command. */
const char *pts_program_name(char *const *command);

#endif
