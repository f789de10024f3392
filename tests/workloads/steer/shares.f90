! Until the file "stop" exists in the first argument, rank 1 waits for rank 0 through two bindings.
module old_style
  use mpi
  implicit none
contains
  subroutine meet()
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error) ! BARRIER
    if (error /= 0) stop 1
  end subroutine
end module

program shares
  use mpi_f08
  use old_style, only: meet
  implicit none
  character(4096) :: folder
  integer :: rank
  logical :: stops

  call get_command_argument(1, folder)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  print '(a)', 'at go'
  flush (6)
  stops = .false.
  do while (.not. stops)
    if (rank == 0) call work()
    call meet()
    if (rank == 0) call work()
    if (rank == 0) print '(a)', 'step'
    flush (6)
    inquire (file=trim(folder)//'/stop', exist=stops)
    call MPI_Bcast(stops, 1, MPI_LOGICAL, 0, MPI_COMM_WORLD) ! BCAST
  end do
  call MPI_Finalize()
contains
  subroutine work()
    real(8) :: finish
    finish = MPI_Wtime() + 0.03
    do while (MPI_Wtime() < finish)
    end do
  end subroutine
end program
