! Rank 1 waits in MPI_Recv while rank 0 computes for 1 s, and prints how long it waited.
program late_sender
  use mpi
  implicit none
  integer :: me, e, token
  double precision :: start, now
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, e)
  token = 0
  if (me == 0) then
    call cpu_time(start)
    now = start
    do while (now - start < 1d0)
      call cpu_time(now)
    end do
    call MPI_Send(token, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, e)
  else
    start = MPI_Wtime()
    call MPI_Recv(token, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    print '(f12.6)', MPI_Wtime() - start
  end if
  call MPI_Finalize(e)
end program
