/*
 * One rank. Callbacks call MPI, and error handlers return, jump and throw. After each escape it
 * computes for 0.2 s of CPU time, which is not MPI's. The exit status counts what went wrong.
 */
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <csetjmp>
#include <ctime>

static std::jmp_buf escape;
static enum {
	RETURN,
	JUMP,
	THROW
} way_out;
static int handled, deleted;

static int on_delete(MPI_Comm, int, void *, void *)
{
	char out[24] = "", in[24];

	MPI_Sendrecv(out, 24, MPI_BYTE, 0, 0, in, 24, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
		     MPI_STATUS_IGNORE);
	deleted++;
	return MPI_SUCCESS;
}

static void on_error(MPI_Comm *, int *code, ...)
{
	int error_class;

	MPI_Error_class(*code, &error_class);
	handled += error_class == MPI_ERR_RANK;
	if (way_out == JUMP)
		std::longjmp(escape, 1);
	if (way_out == THROW)
		throw error_class;
}

static void fail()
{
	MPI_Send(&handled, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
}

static void compute()
{
	for (std::clock_t end = std::clock() + CLOCKS_PER_SEC / 5; std::clock() < end;)
		for (volatile int i = 0; i < 100000;)
			i = i + 1;
}

int main(int argc, char **argv)
{
	MPI_Errhandler handler;
	MPI_Comm copy;
	int key;

	MPI_Init(&argc, &argv);
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
	MPI_Comm_dup(MPI_COMM_WORLD, &copy);
	MPI_Comm_set_attr(copy, key, nullptr);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
	MPI_Comm_free(&copy);

	MPI_Comm_create_errhandler(on_error, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
	fail();
	way_out = JUMP;
	if (!setjmp(escape))
		fail();
	compute();
	way_out = THROW;
	try {
		fail();
	} catch (int) {
		compute();
	}
	MPI_Finalize();
	return (handled != 3) + (deleted != 2);
}
