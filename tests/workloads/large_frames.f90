! large_frames SECONDS: works under routines whose local arrays take megabytes of stack: outer alone,
! inner alone, and inner under outer. "recursive" is what puts the arrays on the stack.
module frames
  implicit none
contains
  subroutine relax(field)
    real(8), intent(inout) :: field(:)
    integer :: i, sweep
    do sweep = 1, 4
      do i = 2, size(field)
        field(i) = 0.5d0 * (field(i) + field(i - 1))
      end do
    end do
  end subroutine

  recursive subroutine inner(total)
    real(8), intent(inout) :: total
    real(8) :: field(400000)
    field = total
    call relax(field)
    total = field(size(field))
  end subroutine

  recursive subroutine outer(total)
    real(8), intent(inout) :: total
    real(8) :: field(270000)
    field = total
    call relax(field)
    call inner(total)
    total = 0.5d0 * (total + field(size(field)))
  end subroutine
end module

program large_frames
  use frames
  implicit none
  character(16) :: argument
  integer(8) :: start, now, rate
  real(8) :: seconds, total = 1

  call get_command_argument(1, argument)
  read (argument, *) seconds
  call system_clock(start, rate)
  do
    call outer(total)
    call inner(total)
    call system_clock(now)
    if (now - start > seconds * rate) exit
  end do
  print *, total
end program
