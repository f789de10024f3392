module fluid
  interface
    subroutine probe() bind(c)
    end subroutine
  end interface
contains
  subroutine advect()
    call probe()
  end subroutine
end module

subroutine solve()
  use fluid
  call probe(); call probe() ! Twice, or gfortran would merge this with advect.
end subroutine

program weather
  use fluid
  call advect()
  call solve()
  call probe()
end program
