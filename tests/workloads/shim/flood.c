/*
 * One rank makes argv[1] traced calls, and checks that errno survives each. Given argv[2], it first
 * puts that file in the place of ptsample's socket, as a job that tidies its descriptors might.
 */
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int replace_link(const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT, 0600), replaced = 0;

	for (int fd = 0; fd < 1024; fd++) {
		struct sockaddr_un peer = { 0 };
		socklen_t size = sizeof(peer);

		if (!getpeername(fd, (struct sockaddr *)&peer, &size) &&
		    !strncmp(peer.sun_path + 1, "ptsample-", 9))
			replaced += dup2(file, fd) == fd;
	}
	return replaced;
}

int main(int argc, char **argv)
{
	int value = 0;

	MPI_Init(&argc, &argv);
	if (argc > 2 && replace_link(argv[2]) != 1)
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		errno = EDOM;
		MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_SELF);
		if (errno != EDOM)
			return 1;
	}
	return MPI_Finalize();
}
