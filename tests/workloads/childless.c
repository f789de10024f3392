/* Fails if it ever gets SIGCHLD or has a child. */
#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <stddef.h>
#include <sys/wait.h>

int main(int argc, char **argv)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigprocmask(SIG_BLOCK, &set, NULL);
	MPI_Init(&argc, &argv);
	sigpending(&set);
	int disturbed = sigismember(&set, SIGCHLD) || waitpid(-1, NULL, WNOHANG | __WALL) >= 0 ||
			errno != ECHILD;

	MPI_Finalize();
	return disturbed;
}
