! Usage: loops NAME SECONDS [small]. With `small` the data fits the core's cache, which is the control.
module kernels
contains
  subroutine stencil(n, m, a, b)
    integer :: n, m, i, j
    real(8) :: a(n, m), b(n, m)
    do j = 2, m - 1
      do i = 2, n - 1
        b(i, j) = 0.25d0 * (a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1))
      end do
    end do
  end subroutine

  subroutine gather(n, places, a, b)
    integer :: n, i, places(n)
    real(8) :: a(*), b(n)
    do i = 1, n
      if (a(places(i)) > 0) b(i) = b(i) + a(places(i))
    end do
  end subroutine

  subroutine exponentials(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n)
    do i = 1, n
      b(i) = exp(-a(i)) * sin(a(i))
    end do
  end subroutine
end module

program loops
  use mpi
  use kernels
  implicit none
  integer, parameter :: large = 2**24, width = 256
  integer :: n, i, error, steps
  integer, allocatable :: places(:)
  real(8), allocatable :: a(:), b(:)
  real(8) :: seconds, start
  character(32) :: name, word

  call get_command_argument(1, name)
  call get_command_argument(2, word)
  read (word, *) seconds
  n = merge(2**13, large, command_argument_count() > 2)
  allocate (a(n), b(n), places(n / 8))
  call random_number(a)
  b = 0
  places = 1 + int(a(1:n / 8) * n)
  call MPI_Init(error)
  start = MPI_Wtime()
  steps = 0
  do while (MPI_Wtime() - start < seconds)
    do i = 1, large / n
      if (name == 'stencil') call stencil(width, n / width, a, b)
      if (name == 'gather') call gather(n / 8, places, a, b)
      if (name == 'exponentials') call exponentials(n, a, b)
    end do
    steps = steps + 1
  end do
  print *, 'step', (MPI_Wtime() - start) / steps
  call MPI_Finalize(error)
end program
