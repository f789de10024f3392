#include "mpi-shim/abi/one_sided.h"

static struct pts_operation transfer(const struct pts_call *call, enum pts_op op, MPI_Win window,
				     int target, MPI_Count count, MPI_Datatype type)
{
	if (target == MPI_PROC_NULL)
		return pts_operation_on(PTS_OP_NONE, NULL);
	struct pts_operation operation =
		pts_operation_on(op, pts_comm_find(call, PTS_HANDLE(window)));

	operation.peer = pts_comm_world_rank(operation.comm, target);
	operation.payload = operation.bytes = pts_bytes(count, type);
	return operation;
}

void pts_access(struct pts_call *call, enum pts_op op, MPI_Win window, int target, MPI_Count count,
		MPI_Datatype type, struct pts_mode mode)
{
	struct pts_operation operation = transfer(call, op, window, target, count, type);

	pts_operation_submit(call, &operation, mode);
}

void pts_fetch_and_update(struct pts_call *call, MPI_Win window, int target, MPI_Count count,
			  MPI_Datatype type, bool fetch_only, struct pts_mode mode)
{
	struct pts_operation get = transfer(call, PTS_OP_GET, window, target, count, type);

	if (get.op != PTS_OP_NONE && !fetch_only) {
		struct pts_operation put = get;

		put.op = PTS_OP_PUT;
		put.payload = PTS_NO_PAYLOAD; /* The call has one size: that of both directions. */
		get.payload += put.bytes;
		pts_operation_record(call, &put, 0);
	}
	pts_operation_submit(call, &get, mode);
}
