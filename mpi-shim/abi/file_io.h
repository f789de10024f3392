/* MPI-IO. These follow a call that MPI accepted. */
#ifndef PTS_SHIM_ABI_FILE_IO_H
#define PTS_SHIM_ABI_FILE_IO_H

#include "mpi-shim/abi/operation.h"

/* bytes of a non-blocking read is what it asks for; its site gets what came when it completes. */
static inline void pts_file_access(struct pts_call *call, enum pts_op op, MPI_File file,
				   uint64_t bytes, struct pts_mode mode)
{
	struct pts_operation operation =
		pts_operation_on(op, pts_comm_find(call, PTS_OTHER_HANDLE(file)));

	operation.bytes = bytes;
	if (op == PTS_OP_WRITE || !mode.request)
		operation.payload = bytes;
	pts_operation_submit(call, &operation, mode);
}

#endif
