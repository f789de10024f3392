/*
 * The first process of each rank has the agent follow it from its start: so there is an agent even
 * if no MPI call is seen, and it stands outside any namespace that a wrapper goes on to make.
 */
#ifndef PTS_SHIM_LAUNCHERS_PRESENCE_H
#define PTS_SHIM_LAUNCHERS_PRESENCE_H

/* For a process that is about to end. Safe in a signal handler, and in the child of a vfork(). */
void pts_presence_end(void);

#endif
