# The library and the command line.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS host/*.cpp kernels/cpu/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "/host/cli/[^/]*$")

configure_file(cmake/config.hpp.in generated/config.hpp)
target_include_directories(tallywalk_private INTERFACE ${PROJECT_BINARY_DIR}/generated)

# Everything but the CUDA runtime.
add_library(tallywalk_core STATIC ${host_sources})
target_link_libraries(tallywalk_core PRIVATE tallywalk_private)

if(TALLYWALK_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS kernels/cuda/*.cu)
  add_library(tallywalk_cuda OBJECT ${cuda_sources})
  target_include_directories(tallywalk_cuda PRIVATE ${PROJECT_SOURCE_DIR} include)
  target_compile_options(tallywalk_cuda PRIVATE --fmad=false -lineinfo -Xcompiler=-ffp-contract=off)
  target_sources(tallywalk_core PRIVATE $<TARGET_OBJECTS:tallywalk_cuda>)
  include(cmake/nvrtc.cmake)
else()
  target_sources(tallywalk_core PRIVATE kernels/cuda/no_device.cpp)
endif()

add_library(tallywalk INTERFACE)
add_library(tallywalk::tallywalk ALIAS tallywalk)
target_include_directories(tallywalk INTERFACE include)
target_compile_features(tallywalk INTERFACE cxx_std_20)
target_link_libraries(tallywalk INTERFACE tallywalk_core $<$<BOOL:${TALLYWALK_CUDA}>:CUDA::cudart_static>)

add_library(tallywalk_cli OBJECT ${cli_sources})
target_link_libraries(tallywalk_cli PUBLIC tallywalk_private CLI11::CLI11)

add_executable(tallywalk_program)
target_link_libraries(tallywalk_program PRIVATE tallywalk_cli tallywalk)
set_target_properties(tallywalk_program PROPERTIES OUTPUT_NAME tallywalk)

# Builds emulated/NAME from the same objects with the shared CUDA runtime, which an emulator replaces.
add_custom_target(emulated)
function(tallywalk_add_emulated name)
  add_executable(emulated_${name} EXCLUDE_FROM_ALL)
  target_link_libraries(emulated_${name} PRIVATE ${ARGN} tallywalk_core CUDA::cudart)
  set_target_properties(emulated_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulated)
  add_dependencies(emulated emulated_${name})
endfunction()
if(TALLYWALK_CUDA)
  tallywalk_add_emulated(tallywalk tallywalk_cli)
endif()
