# tallywalk::mpi and tallywalk-mpi, where MPI is found. Nothing else links MPI.
set(MPI_CXX_SKIP_MPICXX ON)
if(NOT DEFINED TALLYWALK_MPI)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
option(TALLYWALK_MPI "Build the MPI library and program" ${MPI_CXX_FOUND})
if(NOT TALLYWALK_MPI)
  return()
endif()
find_package(MPI REQUIRED COMPONENTS CXX)

add_library(tallywalk_mpi host/mpi/mpi_communicator.cpp)
add_library(tallywalk::mpi ALIAS tallywalk_mpi)
target_link_libraries(tallywalk_mpi
  PUBLIC tallywalk MPI::MPI_CXX PRIVATE $<BUILD_INTERFACE:tallywalk_private>)

if(TARGET tallywalk_cli)
  add_executable(tallywalk_mpi_program host/cli/mpi/main.cpp
    "$<FILTER:$<TARGET_OBJECTS:tallywalk_cli>,EXCLUDE,/main[.]cpp>")
  target_link_libraries(tallywalk_mpi_program PRIVATE tallywalk_mpi tallywalk_private)
  set_target_properties(tallywalk_mpi_program PROPERTIES OUTPUT_NAME tallywalk-mpi)
endif()
