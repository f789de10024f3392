! Enters 100 barriers with recording off, and 10 with it on.
program pcontrol
  use BINDING
  implicit none
  integer :: i, error

  call MPI_Init(error)
  do i = 1, 110
    if (i == 1) call MPI_Pcontrol(0)
    if (i == 101) call MPI_Pcontrol(1)
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
