! Names regions of a program, and records its own counters, for ptsample. Fortran 2003 or later.
!
!   use ptsample
!   call ptsample_region_begin('solve')
!   call ptsample_counter('residual', residual)
!   call ptsample_region_end('solve')
!
! Compile this file with the program; there is nothing else to link. Without ptsample the calls do
! nothing. Trailing blanks are no part of a name. ptsample's docs/markers.md has the rest, and
! ptsample.h tells how the table is found.
module ptsample
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, &
    c_f_procpointer, c_funptr, c_null_char, c_ptr, c_size_t
  implicit none
  private
  public :: ptsample_region_begin, ptsample_region_end, ptsample_counter

  type, bind(c) :: table_type
    type(c_funptr) :: begin, end, counter
  end type table_type

  interface
    function wctrans(name) bind(c, name='wctrans')
      import :: c_char, c_ptr
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr) :: wctrans
    end function wctrans
  end interface

  abstract interface
    subroutine region_call(name, size) bind(c)
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
    end subroutine region_call

    subroutine counter_call(name, size, value) bind(c)
      import :: c_char, c_double, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: size
      real(c_double), value :: value
    end subroutine counter_call
  end interface

  ! Each is set once, and means something alone, so threads may race for them.
  logical, save :: is_absent = .false.
  type(table_type), pointer, save :: table => null()

contains

  ! All are recursive, so that each thread has its own locals.
  recursive logical function is_recorded()
    type(c_ptr) :: answer

    is_recorded = associated(table)
    if (is_recorded) return
    answer = wctrans('ptsample.markers.1' // c_null_char)
    is_recorded = c_associated(answer)
    if (is_recorded) then
      call c_f_pointer(answer, table)
    else
      is_absent = .true.
    end if
  end function is_recorded

  recursive subroutine ptsample_region_begin(name)
    character(len=*), intent(in) :: name
    procedure(region_call), pointer :: shim

    if (is_absent) return
    if (.not. is_recorded()) return
    call c_f_procpointer(table%begin, shim)
    call shim(name, len_trim(name, c_size_t))
  end subroutine ptsample_region_begin

  recursive subroutine ptsample_region_end(name)
    character(len=*), intent(in) :: name
    procedure(region_call), pointer :: shim

    if (is_absent) return
    if (.not. is_recorded()) return
    call c_f_procpointer(table%end, shim)
    call shim(name, len_trim(name, c_size_t))
  end subroutine ptsample_region_end

  recursive subroutine ptsample_counter(name, value)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: value
    procedure(counter_call), pointer :: shim

    if (is_absent) return
    if (.not. is_recorded()) return
    call c_f_procpointer(table%counter, shim)
    call shim(name, len_trim(name, c_size_t), value)
  end subroutine ptsample_counter

end module ptsample
