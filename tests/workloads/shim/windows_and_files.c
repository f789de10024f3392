/* Two ranks: rank 0 reaches into rank 1's window; both write, then read, the file argv[1]. */
#include <mpi.h>

static int out[64], in[64], me;

static void access_window(MPI_Win window)
{
	MPI_Request requests[4];

	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
	MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
	MPI_Put(out, 50, MPI_INT, MPI_PROC_NULL, 0, 50, MPI_INT, window);
	MPI_Get(in, 2, MPI_INT, 1, 2, 2, MPI_INT, window);
	MPI_Accumulate(out, 3, MPI_INT, 1, 4, 3, MPI_INT, MPI_SUM, window);
	MPI_Get_accumulate(out, 4, MPI_INT, in + 4, 4, MPI_INT, 1, 8, 4, MPI_INT, MPI_SUM, window);
	MPI_Fetch_and_op(out, in + 8, MPI_INT, 1, 12, MPI_NO_OP, window);
	MPI_Compare_and_swap(out, out + 1, in + 9, MPI_INT, 1, 13, window);
	MPI_Rput(out, 5, MPI_INT, 1, 16, 5, MPI_INT, window, &requests[0]);
	MPI_Rget(in + 16, 6, MPI_INT, 1, 24, 6, MPI_INT, window, &requests[1]);
	MPI_Raccumulate(out, 7, MPI_INT, 1, 32, 7, MPI_INT, MPI_SUM, window, &requests[2]);
	MPI_Rget_accumulate(out, 0, MPI_INT, in + 32, 9, MPI_INT, 1, 40, 9, MPI_INT, MPI_NO_OP,
			    window, &requests[3]);
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	MPI_Win_unlock(1, window);
}

static void use_file(const char *path)
{
	MPI_File file;
	MPI_Request request;
	MPI_Offset mine = 100 * me;

	MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at(file, mine, out, 10, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_write_at_all(file, mine + 40, out, 5, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_iwrite_at(file, mine + 60, out, 6, MPI_INT, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_File_write_at_all_begin(file, mine + 84, out, 4, MPI_INT);
	MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
	MPI_File_sync(file);
	MPI_Barrier(MPI_COMM_WORLD);

	/* The file has 200 bytes, so this one comes up short. */
	MPI_File_read_at(file, 188, in, 64, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_read_all(file, in, 7, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_iread(file, in, 8, MPI_INT, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_File_read_all_begin(file, in, 9, MPI_INT);
	MPI_File_read_all_end(file, in, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

int main(int argc, char **argv)
{
	MPI_Win window;
	int *memory;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &me);
	MPI_Win_allocate(sizeof(out), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
	if (me == 0)
		access_window(window);
	MPI_Win_free(&window);
	use_file(argv[1]);
	MPI_Finalize();
	return 0;
}
