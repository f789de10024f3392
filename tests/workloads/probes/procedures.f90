! A procedure of each kind that Fortran names in its own way.
module solver
contains
  subroutine relax(x)
    real, volatile :: x
    x = x + 1
  end subroutine
end module

subroutine outside(x)
  real :: x
  x = x + 2
end subroutine

program procedures
  use solver
  real, volatile :: x = 0
  do i = 1, 10
    call relax(x)
    call outside(x)
    call outside(x)
    call within()
  end do
contains
  subroutine within()
    x = x + 3
  end subroutine
end program
