/* Which rank of which world a process is, from what its launcher left it, without any message. */
#ifndef PTS_SHIM_IDENTITY_H
#define PTS_SHIM_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct pts_identity {
	uint64_t world; /* 0 if the launcher gives nothing that tells one run from the next. */
	int rank;
	int size; /* 0 if the launcher does not say. */
};

enum pts_identity_answer {
	PTS_IDENTITY_UNREADABLE, /* Also for a moment during an exec. */
	PTS_IDENTITY_NONE,
	PTS_IDENTITY_FOUND,
};

/* pid is 0 for the caller. Ask before MPI_Init, which changes the environment. Changes errno. */
enum pts_identity_answer pts_identity_of(pid_t pid, struct pts_identity *identity);
/* The caller's world, even if it has no rank. Hydra starts only MPICH's ranks. */
uint64_t pts_world_from_launcher(bool may_be_hydra);

#endif
