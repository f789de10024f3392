/* Carries votes between the processes of a shared merge. Built for each MPI. */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "relay/mpi_library.h"
#include "relay/protocol.h"

#define POLL_US 500

static void *library;

#define MPI(name) ((__typeof__(MPI_##name) *)dlsym(library, "MPI_" #name))
#define HANDLE(constant, symbol) PTS_MPI_HANDLE(library, constant, symbol)
#define WORLD HANDLE(MPI_COMM_WORLD, "ompi_mpi_comm_world")

/* A blocking call would spin, on a core that a merge may need. */
static void await(MPI_Request *request)
{
	for (int done = 0; !MPI(Test)(request, &done, MPI_STATUS_IGNORE) && !done;)
		usleep(POLL_US);
}

static void hold_round(struct pts_greeting self, struct pts_vote *vote)
{
	int own = vote->stance * self.size + self.rank, winner = 0;
	MPI_Request request;

	vote->rank = self.rank;
	MPI(Iallreduce)
	(&own, &winner, 1, HANDLE(MPI_INT, "ompi_mpi_int"), HANDLE(MPI_MIN, "ompi_mpi_op_min"),
	 WORLD, &request);
	await(&request);
	MPI(Bcast)
	(vote, sizeof(*vote), HANDLE(MPI_BYTE, "ompi_mpi_byte"), winner % self.size, WORLD);
}

static bool join_world(struct pts_greeting *self)
{
	library = pts_open_mpi_library();
	if (!library)
		return false;
	/* Nothing else would end an MPI_Init that waits for a process which never comes. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (MPI(Init)(NULL, NULL))
		exit(1);
	prctl(PR_SET_PDEATHSIG, 0);
	MPI(Comm_rank)(WORLD, &self->rank);
	MPI(Comm_size)(WORLD, &self->size);
	return true;
}

int main(void)
{
	static struct pts_vote vote;
	struct pts_greeting self = { 0 };
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	/* An MPI that cannot start says so at length, in every process. ptsample says it once. */
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);

	bool joined = join_world(&self);

	send(STDIN_FILENO, &self, sizeof(self), MSG_NOSIGNAL);
	if (!joined)
		return 1;
	do {
		if (recv(STDIN_FILENO, &vote, sizeof(vote), 0) != sizeof(vote))
			vote.stance = PTS_STANCE_GONE;
		hold_round(self, &vote);
		send(STDIN_FILENO, &vote, sizeof(vote), MSG_NOSIGNAL);
	} while (vote.stance != PTS_STANCE_GONE);
	return MPI(Finalize)();
}
