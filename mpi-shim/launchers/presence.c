#include "mpi-shim/launchers/presence.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "mpi-shim/connect.h"
#include "mpi-shim/errno_guard.h"
#include "mpi-shim/identity.h"

static pid_t present;

/* Such a stack may have no room for us. The agent then sees the end as it sees a crash. */
static bool is_on_signal_stack(void)
{
	stack_t stack;

	return !sigaltstack(NULL, &stack) && stack.ss_flags & SS_ONSTACK;
}

void pts_presence_end(void)
{
	if (!present || present != getpid() || is_on_signal_stack())
		return;
	present = 0;
	pts_connect_leaving();
}

static void on_exiting(int status, void *context)
{
	(void)status, (void)context;
	pts_presence_end();
}

static bool is_first_of_its_rank(void)
{
	struct pts_identity own, parents;
	pid_t parent = getppid();

	if (pts_identity_of(0, &own) != PTS_IDENTITY_FOUND)
		return false;
	return !parent || pts_identity_of(parent, &parents) != PTS_IDENTITY_FOUND ||
	       parents.world != own.world || parents.rank != own.rank;
}

__attribute__((constructor)) static void begin(void)
{
	PTS_KEEP_ERRNO;

	if (getenv(PTS_ENV_JOB) && is_first_of_its_rank() && pts_connect_started()) {
		present = getpid();
		/* Set this early, it runs after all destructors, which may call MPI_Finalize. */
		on_exit(on_exiting, NULL);
	}
	if (getenv(PTS_ENV_PROBES))
		pts_connect_loaded();
}
