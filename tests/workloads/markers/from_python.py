"""The markers through ctypes, as docs/markers.md shows them."""

import ctypes

from mpi4py import MPI

shim = ctypes.CDLL(None)
if hasattr(shim, "ptsample_region_begin"):
    shim.ptsample_region_begin(b"solve")
    shim.ptsample_counter(b"residual", ctypes.c_double(MPI.COMM_WORLD.rank + 0.5))
    shim.ptsample_region_end(b"solve")
