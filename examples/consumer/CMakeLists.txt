# Programs that use tallywalk from outside its tree. Each is a test that checks its answer.
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

include(CheckLanguage)
foreach(language Fortran CUDA)
  check_language(${language})
  if(CMAKE_${language}_COMPILER)
    enable_language(${language})
  endif()
endforeach()

set(TALLYWALK_SOURCE "" CACHE PATH "A checkout to build here, in place of an installed copy")
if(TALLYWALK_SOURCE)
  include(FetchContent)
  FetchContent_Declare(tallywalk SOURCE_DIR ${TALLYWALK_SOURCE})
  FetchContent_MakeAvailable(tallywalk)
else()
  find_package(tallywalk 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

enable_testing()
function(add_example name source library)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library})
  add_test(NAME ${name} COMMAND ${ARGN} $<TARGET_FILE:${name}>)
endfunction()

add_example(from_cpp from_cpp.cpp tallywalk::tallywalk)
add_example(from_c from_c.c tallywalk::tallywalk)

# Without optimisation Eigen's functions are not inlined, and with AVX they align memory differently.
find_package(Eigen3 QUIET)
include(CheckSourceRuns)
check_source_runs(CXX [[int main() { return !__builtin_cpu_supports("avx2"); }]] has_avx2)
if(Eigen3_FOUND AND has_avx2)
  add_example(with_eigen with_eigen.cpp "tallywalk::tallywalk;Eigen3::Eigen")
  target_compile_options(with_eigen PRIVATE -O0 -march=haswell)
endif()

if(CMAKE_Fortran_COMPILER)
  add_example(from_fortran from_fortran.f90 tallywalk::fortran)
  # tallywalk sets its caller's traps aside while it runs.
  target_compile_options(from_fortran PRIVATE
    $<$<Fortran_COMPILER_ID:GNU>:-ffpe-trap=invalid,zero,overflow,underflow,denormal>)
endif()

if(TARGET tallywalk::mpi)
  find_package(MPI REQUIRED COMPONENTS CXX)
  add_example(from_mpi from_mpi.cpp tallywalk::mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3)
  # Lets Open MPI start three ranks in a small container.
  set_property(TEST from_mpi PROPERTY ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1)
endif()

if(CMAKE_CUDA_COMPILER)
  # CMake 3.25.1 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  add_example(from_cuda from_cuda.cu tallywalk::tallywalk)
  set_target_properties(from_cuda PROPERTIES CUDA_STANDARD 20)
  # tallywalk's steps give the same bits whatever the caller's flags.
  target_compile_options(from_cuda PRIVATE --use_fast_math)
  set_tests_properties(from_cuda PROPERTIES SKIP_RETURN_CODE 77)
endif()
