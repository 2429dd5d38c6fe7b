cmake_minimum_required(VERSION 3.25)
project(tallywalk VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Monte Carlo for birth-death processes and Markov chains, on CUDA and SIMD")

option(TALLYWALK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TALLYWALK_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/library.cmake)

if(TALLYWALK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TALLYWALK_BENCHMARKS)
  add_subdirectory(bench)
endif()
