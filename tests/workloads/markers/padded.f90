! One region under three spellings, and from several threads.
program padded
  use ptsample
  implicit none
  character(len=200) :: name = 'solve'
  integer :: i

  !$omp parallel do num_threads(3)
  do i = 1, 30
    call ptsample_region_begin(name)
    call ptsample_counter('residual  ', dble(i))
    call ptsample_region_end('solve')
  end do
  call ptsample_region_begin('solve' // achar(0))
  call ptsample_region_end(name)
end program padded
