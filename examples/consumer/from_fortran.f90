! A study, an error, and a grid of populations, through the Fortran module.
program from_fortran
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use tallywalk
  implicit none

  call run_a_study()
  call advance_a_grid()

contains

  subroutine check(holds, claim)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: claim
    if (.not. holds) then
      print '(4a)', 'FAILED: ', claim, new_line('a'), tallywalk_last_error()
      error stop 1
    end if
    print '(2a)', 'ok: ', claim
  end subroutine

  subroutine run_a_study()
    character, parameter :: nl = new_line('a')
    type(tallywalk_study) :: study
    type(tallywalk_result) :: result
    real(real64), allocatable :: mean(:)
    character(len=:), allocatable :: verdict

    call check(study%parse('kind = "birth-death"'//nl//'model = "yule"'//nl//'times = [1, 2]', &
                           [character(len=32) :: 'parameters.lambda=0.5', 'trajectories=1e5']) &
               == tallywalk_ok, 'the study is read')
    call check(study%run(result, tallywalk_options(threads=2)) == tallywalk_ok, 'it runs')
    call check(result%numbers('empirical.mean', mean) == tallywalk_ok, 'it has a mean')
    call check(all(abs(mean - exp([0.5_real64, 1.0_real64])) < 0.035), 'which is exp(lambda t)')
    call check(result%text('verdict.status', verdict) == tallywalk_ok, 'it has a verdict')
    call check(verdict == 'agrees', 'the samples follow the exact law')
    call check(study%load('missing.toml') == tallywalk_input_error, 'a missing file is an error')
    call check(index(tallywalk_last_error(), 'missing.toml') > 0, 'which names it')
    call result%free()
    call study%free()
  end subroutine

  subroutine advance_a_grid()
    integer(int64), parameter :: size = 10000, half = size/2
    integer(int64), allocatable :: whole(:), split(:)
    real(real64), allocatable :: arrivals(:, :)
    real(real64), parameter :: mu(1) = 2, t0 = 0, t1 = 10
    integer(int64), parameter :: step = 0
    type(tallywalk_cells) :: cells

    allocate (whole(size), split(size), source=0_int64)
    allocate (arrivals(size, 1), source=2.0_real64)
    arrivals(half + 1:, 1) = 20
    call check(cells%create(['a ', 'mu'], name='immigration-death', seed=1_int64) == tallywalk_ok, &
               'the cells have a model')
    call check(cells%advance(whole, 0_int64, step, t0, t1, arrivals, mu) == tallywalk_ok, &
               'the whole grid advances')
    call check(abs(sum(whole(:half)) - half) < 350 .and. abs(sum(whole(half + 1:)) - 10*half) < 1100, &
               'each cell settles around its own a/mu')
    call check(cells%advance(split(half + 1:), half, step, t0, t1, arrivals(half + 1:, :), mu) &
               == tallywalk_ok, 'its second half advances alone')
    call check(all(split(half + 1:) == whole(half + 1:)), 'to the same populations')
    call check(cells%advance(split, 0_int64, step, t0, t1, arrivals(:half, :), mu) &
               == tallywalk_input_error, 'too short a column is an error')
    call cells%free()
  end subroutine

end program
