# Turns CUDA on where the toolkit is found, unless TALLYWALK_CUDA says otherwise.
if(NOT DEFINED TALLYWALK_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
# The runtime can load kernels that are compiled at run time since version 12.8.
set(least_cuda 12.8)
if(CMAKE_CUDA_COMPILER AND NOT DEFINED TALLYWALK_CUDA)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
  if(banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS least_cuda)
    message(WARNING "Building without GPU support: ${CMAKE_CUDA_COMPILER} is CUDA ${CMAKE_MATCH_1}, and "
                    "tallywalk needs ${least_cuda} or later. CUDACXX names another compiler for a new build folder.")
  else()
    set(cuda_found ON)
  endif()
endif()
option(TALLYWALK_CUDA "Build the CUDA back end" ${cuda_found})

if(TALLYWALK_CUDA)
  # Machine code for A100 and H100; the PTX serves Turing and whatever comes later.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;80-real;90")
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit ${least_cuda} REQUIRED)
  # CMake 3.25.1 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  # Each program names its own runtime: static to ship, shared for the emulator.
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
endif()
