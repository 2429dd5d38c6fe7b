!> The Fortran interface of tallywalk, over the C interface of tallywalk.h.
!>
!> A function that can fail returns a status, and tallywalk_last_error() then has the message.
!> Trailing blanks of texts are ignored.
module tallywalk
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: tallywalk_last_error, tallywalk_version

  integer, parameter, public :: tallywalk_ok = 0, tallywalk_run_error = 1, &
                                tallywalk_input_error = 2, tallywalk_cancelled = 130
  integer, parameter, public :: tallywalk_backend_auto = 0, tallywalk_backend_cpu = 1, &
                                tallywalk_backend_cuda = 2

  !> `progress` is c_funloc of a bind(c) function like that of tallywalk.h.
  type, bind(c), public :: tallywalk_options
    integer(c_int) :: backend = tallywalk_backend_auto
    integer(c_int) :: threads = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  !> Each of these three is a handle. Making it anew frees what it held.
  type, public :: tallywalk_study
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: load => study_load, parse => study_parse, run => study_run, exact => study_exact
    procedure :: free => study_free
  end type

  type, public :: tallywalk_result
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: numbers => result_numbers, text => result_text, summary => result_summary
    procedure :: write => result_write, free => result_free
  end type

  type, public :: tallywalk_cells
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: create => cells_create, use_stream => cells_use_stream, advance => cells_advance
    procedure :: free => cells_free
  end type

  type, bind(c) :: cell_model
    type(c_ptr) :: name = c_null_ptr, birth = c_null_ptr, death = c_null_ptr
    type(c_ptr) :: parameters = c_null_ptr
    integer(c_size_t) :: parameter_count = 0
    integer(c_int64_t) :: seed = 0, max_events = 0
  end type

  type, bind(c) :: cell_values
    type(c_ptr) :: by_cell = c_null_ptr
    real(c_double) :: for_all = 0
  end type

  !> Texts as C takes a list of them.
  type :: c_texts
    character(kind=c_char, len=:), allocatable :: characters
    type(c_ptr), allocatable :: starts(:)
  end type

  abstract interface
    type(c_ptr) function c_message() bind(c)
      import
    end function
    subroutine c_free(handle) bind(c)
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function c_read(text, overrides, count, study) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
      type(c_ptr), intent(in) :: overrides(*)
      integer(c_size_t), value :: count
      type(c_ptr), intent(out) :: study
    end function
    integer(c_int) function c_compute(study, options, result) bind(c)
      import
      type(c_ptr), value :: study
      type(tallywalk_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: result
    end function
  end interface

  procedure(c_message), bind(c, name='tallywalk_version') :: c_version
  procedure(c_message), bind(c, name='tallywalk_last_error') :: c_last_error
  procedure(c_free), bind(c, name='tallywalk_study_free') :: c_study_free
  procedure(c_free), bind(c, name='tallywalk_result_free') :: c_result_free
  procedure(c_free), bind(c, name='tallywalk_cells_free') :: c_cells_free
  procedure(c_read), bind(c, name='tallywalk_study_load') :: c_study_load
  procedure(c_read), bind(c, name='tallywalk_study_parse') :: c_study_parse
  procedure(c_compute), bind(c, name='tallywalk_run') :: c_run
  procedure(c_compute), bind(c, name='tallywalk_exact') :: c_exact

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_numbers(result, field, values, count) &
      bind(c, name='tallywalk_result_numbers')
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in) :: field(*)
      type(c_ptr), intent(out) :: values
      integer(c_size_t), intent(out) :: count
    end function
    integer(c_int) function c_text(result, field, text) bind(c, name='tallywalk_result_text')
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in) :: field(*)
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_summary(result, text) bind(c, name='tallywalk_result_summary')
      import
      type(c_ptr), value :: result
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_write(result, folder, overwrite) &
      bind(c, name='tallywalk_result_write')
      import
      type(c_ptr), value :: result
      character(kind=c_char), intent(in) :: folder(*)
      integer(c_int), value :: overwrite
    end function
    integer(c_int) function c_cells_create(model, cells) bind(c, name='tallywalk_cells_create')
      import
      type(cell_model), intent(in) :: model
      type(c_ptr), intent(out) :: cells
    end function
    integer(c_int) function c_use_stream(cells, stream) bind(c, name='tallywalk_cells_use_stream')
      import
      type(c_ptr), value :: cells, stream
    end function
    integer(c_int) function c_advance(cells, populations, count, parameters, parameter_count, &
                                      first_cell, step, t0, t1, options, events) &
      bind(c, name='tallywalk_advance')
      import
      type(c_ptr), value :: cells
      integer(c_int64_t), intent(inout) :: populations(*)
      integer(c_size_t), value :: count, parameter_count
      type(cell_values), intent(in) :: parameters(*)
      integer(c_int64_t), value :: first_cell, step
      real(c_double), value :: t0, t1
      type(tallywalk_options), intent(in), optional :: options
      integer(c_int64_t), intent(out), optional :: events
    end function
    integer(c_int) function c_refuse(message) bind(c, name='tallywalk_refuse')
      import
      character(kind=c_char), intent(in) :: message(*)
    end function
  end interface

contains

  function tallywalk_version() result(text)
    character(len=:), allocatable :: text
    call copy_text(c_version(), text)
  end function

  !> The message of this thread's last failure.
  function tallywalk_last_error() result(text)
    character(len=:), allocatable :: text
    call copy_text(c_last_error(), text)
  end function

  !> Each override is KEY=VALUE, as in 'parameters.mu=0.5'.
  integer function study_load(self, path, overrides) result(status)
    class(tallywalk_study), intent(inout) :: self
    character(len=*), intent(in) :: path
    character(len=*), intent(in), optional :: overrides(:)
    status = read_study(c_study_load, self, path, overrides)
  end function

  integer function study_parse(self, text, overrides) result(status)
    class(tallywalk_study), intent(inout) :: self
    character(len=*), intent(in) :: text
    character(len=*), intent(in), optional :: overrides(:)
    status = read_study(c_study_parse, self, text, overrides)
  end function

  integer function study_run(self, result, options) result(status)
    class(tallywalk_study), intent(in) :: self
    type(tallywalk_result), intent(inout) :: result
    type(tallywalk_options), intent(in), optional :: options
    call result%free()
    status = c_run(self%handle, options, result%handle)
  end function

  integer function study_exact(self, result, options) result(status)
    class(tallywalk_study), intent(in) :: self
    type(tallywalk_result), intent(inout) :: result
    type(tallywalk_options), intent(in), optional :: options
    call result%free()
    status = c_exact(self%handle, options, result%handle)
  end function

  subroutine study_free(self)
    class(tallywalk_study), intent(inout) :: self
    call c_study_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  !> A field is named as in the JSON, with list entries from 0. A matrix comes row by row.
  integer function result_numbers(self, field, values) result(status)
    class(tallywalk_result), intent(in) :: self
    character(len=*), intent(in) :: field
    real(c_double), allocatable, intent(out) :: values(:)
    real(c_double), pointer :: kept(:)
    type(c_ptr) :: start
    integer(c_size_t) :: count
    status = c_numbers(self%handle, trim(field)//c_null_char, start, count)
    if (status /= tallywalk_ok .or. count == 0) then
      allocate (values(0))
    else
      call c_f_pointer(start, kept, [count])
      values = kept
    end if
  end function

  !> A field that is no text comes as JSON, so '' gives the whole result.
  integer function result_text(self, field, text) result(status)
    class(tallywalk_result), intent(in) :: self
    character(len=*), intent(in) :: field
    character(len=:), allocatable, intent(out) :: text
    type(c_ptr) :: start
    status = c_text(self%handle, trim(field)//c_null_char, start)
    call copy_text(merge(start, c_null_ptr, status == tallywalk_ok), text)
  end function

  integer function result_summary(self, text) result(status)
    class(tallywalk_result), intent(in) :: self
    character(len=:), allocatable, intent(out) :: text
    type(c_ptr) :: start
    status = c_summary(self%handle, start)
    call copy_text(merge(start, c_null_ptr, status == tallywalk_ok), text)
  end function

  integer function result_write(self, folder, overwrite) result(status)
    class(tallywalk_result), intent(in) :: self
    character(len=*), intent(in) :: folder
    logical, intent(in), optional :: overwrite
    integer(c_int) :: flag
    flag = 0
    if (present(overwrite)) flag = merge(1, 0, overwrite)
    status = c_write(self%handle, trim(folder)//c_null_char, flag)
  end function

  subroutine result_free(self)
    class(tallywalk_result), intent(inout) :: self
    call c_result_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  !> Give a built-in model's `name`, or `birth` and `death`. Of the `parameters`, those that differ
  !> by cell come first.
  integer function cells_create(self, parameters, name, birth, death, seed, max_events) &
    result(status)
    class(tallywalk_cells), intent(inout) :: self
    character(len=*), intent(in), optional :: parameters(:), name, birth, death
    integer(c_int64_t), intent(in), optional :: seed, max_events
    character(kind=c_char, len=:), allocatable, target :: c_name, c_birth, c_death
    type(c_texts), target :: names
    type(cell_model) :: model
    call point_to_text(name, c_name, model%name)
    call point_to_text(birth, c_birth, model%birth)
    call point_to_text(death, c_death, model%death)
    call list_texts(parameters, names)
    model%parameter_count = size(names%starts)
    if (model%parameter_count > 0) model%parameters = c_loc(names%starts)
    if (present(seed)) model%seed = seed
    if (present(max_events)) model%max_events = max_events
    call self%free()
    status = c_cells_create(model, self%handle)
  end function

  !> From now on the arrays of `advance` are in device memory, and it works in this cudaStream_t.
  integer function cells_use_stream(self, stream) result(status)
    class(tallywalk_cells), intent(inout) :: self
    type(c_ptr), intent(in) :: stream
    status = c_use_stream(self%handle, stream)
  end function

  !> Moves the populations from t0 to t1, in place. `first_cell` is the number of the first in the
  !> whole domain, and no two calls on one cell may share a `step`. The parameters are the columns
  !> of by_cell(cell, parameter), then the entries of for_all.
  integer function cells_advance(self, populations, first_cell, step, t0, t1, by_cell, for_all, &
                                 options, events) result(status)
    class(tallywalk_cells), intent(in) :: self
    integer(c_int64_t), intent(inout), contiguous :: populations(:)
    integer(c_int64_t), intent(in) :: first_cell, step
    real(c_double), intent(in) :: t0, t1
    real(c_double), intent(in), contiguous, target, optional :: by_cell(:, :)
    real(c_double), intent(in), optional :: for_all(:)
    type(tallywalk_options), intent(in), optional :: options
    integer(c_int64_t), intent(out), optional :: events
    type(cell_values), allocatable :: values(:)
    integer :: columns, shared, k
    columns = 0
    shared = 0
    if (present(by_cell)) columns = size(by_cell, 2)
    if (present(for_all)) shared = size(for_all)
    allocate (values(columns + shared))
    do k = 1, columns
      if (size(by_cell, 1, c_size_t) /= size(populations, 1, c_size_t)) then
        status = c_refuse('by_cell needs one row for each population'//c_null_char)
        return
      end if
      if (size(populations, 1, c_size_t) > 0) values(k)%by_cell = c_loc(by_cell(1, k))
    end do
    if (present(for_all)) values(columns + 1:)%for_all = for_all
    status = c_advance(self%handle, populations, size(populations, 1, c_size_t), values, &
                       size(values, 1, c_size_t), first_cell, step, t0, t1, options, events)
  end function

  subroutine cells_free(self)
    class(tallywalk_cells), intent(inout) :: self
    call c_cells_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  integer function read_study(reader, study, text, overrides) result(status)
    procedure(c_read) :: reader
    class(tallywalk_study), intent(inout) :: study
    character(len=*), intent(in) :: text
    character(len=*), intent(in), optional :: overrides(:)
    type(c_texts), target :: listed
    call list_texts(overrides, listed)
    call study%free()
    status = reader(trim(text)//c_null_char, listed%starts, size(listed%starts, 1, c_size_t), &
                    study%handle)
  end function

  subroutine point_to_text(text, storage, start)
    character(len=*), intent(in), optional :: text
    character(kind=c_char, len=:), allocatable, target, intent(out) :: storage
    type(c_ptr), intent(inout) :: start
    if (.not. present(text)) return
    storage = trim(text)//c_null_char
    start = c_loc(storage(1:1))
  end subroutine

  subroutine list_texts(texts, listed)
    character(len=*), intent(in), optional :: texts(:)
    type(c_texts), target, intent(out) :: listed
    integer :: k, first
    if (.not. present(texts)) then
      allocate (listed%starts(0))
      return
    end if
    allocate (listed%starts(size(texts)))
    allocate (character(len=size(texts)*(len(texts) + 1)) :: listed%characters)
    do k = 1, size(texts)
      first = (k - 1)*(len(texts) + 1) + 1
      listed%characters(first:first + len(texts)) = trim(texts(k))//c_null_char
      listed%starts(k) = c_loc(listed%characters(first:first))
    end do
  end subroutine

  !> A null pointer gives ''.
  subroutine copy_text(start, text)
    type(c_ptr), intent(in) :: start
    character(len=:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: characters(:)
    if (.not. c_associated(start)) then
      text = ''
      return
    end if
    call c_f_pointer(start, characters, [c_strlen(start)])
    allocate (character(len=size(characters)) :: text)
    text(:) = transfer(characters, text)
  end subroutine

end module
