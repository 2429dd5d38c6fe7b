# The library and the command line.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} host/*.cpp kernels/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "^(host/cli|host/mpi|kernels/cuda)/")
if(TALLYWALK_SBML)
  list(FILTER host_sources EXCLUDE REGEX "/sbml/absent.cpp")
else()
  list(FILTER host_sources EXCLUDE REGEX "/sbml/(document|import|math).cpp")
endif()

configure_file(cmake/config.hpp.in generated/config.hpp)
configure_file(cmake/version.hpp.in generated/version.hpp)
target_include_directories(tallywalk_private INTERFACE ${PROJECT_BINARY_DIR}/generated)

# Everything but the CUDA runtime.
add_library(tallywalk_core STATIC ${host_sources})
target_link_libraries(tallywalk_core PRIVATE $<BUILD_INTERFACE:tallywalk_private> ${tallywalk_linked})
tallywalk_compile_by_folder(tallywalk_core)
add_custom_command(TARGET tallywalk_core POST_BUILD
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:tallywalk_core> -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY}
          -P ${PROJECT_SOURCE_DIR}/cmake/rename_weak_symbols.cmake VERBATIM)
# Symbols can be renamed only in machine code.
if(CMAKE_INTERPROCEDURAL_OPTIMIZATION OR CMAKE_CXX_FLAGS MATCHES "-flto")
  target_compile_options(tallywalk_core PRIVATE -fno-lto)
endif()

if(TALLYWALK_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS kernels/*.cu)
  add_library(tallywalk_cuda OBJECT ${cuda_sources})
  target_include_directories(tallywalk_cuda PRIVATE ${PROJECT_SOURCE_DIR} include)
  target_compile_options(tallywalk_cuda PRIVATE --fmad=false -lineinfo -Xcompiler=-ffp-contract=off)
  target_sources(tallywalk_core PRIVATE $<TARGET_OBJECTS:tallywalk_cuda>)
  include(cmake/nvrtc.cmake)
else()
  target_sources(tallywalk_core PRIVATE kernels/cuda/no_device.cpp)
endif()

if(BUILD_SHARED_LIBS)
  file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
  add_library(tallywalk SHARED ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_link_libraries(tallywalk PRIVATE
    $<BUILD_INTERFACE:$<LINK_LIBRARY:WHOLE_ARCHIVE,tallywalk_core>>
    $<$<BOOL:${TALLYWALK_CUDA}>:CUDA::cudart_static>)
  # Before 1.0, each minor version may change the binary interface.
  set_target_properties(tallywalk PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
else()
  add_library(tallywalk INTERFACE)
  set_target_properties(tallywalk_core PROPERTIES OUTPUT_NAME tallywalk)
  target_link_libraries(tallywalk INTERFACE tallywalk_core)
  if(TALLYWALK_CUDA)
    # A program has one CUDA runtime: the shared one if its own kernels use that.
    set(wants_shared "$<STREQUAL:$<LOWER_CASE:$<TARGET_PROPERTY:CUDA_RUNTIME_LIBRARY>>,shared>")
    target_link_libraries(tallywalk INTERFACE $<IF:${wants_shared},CUDA::cudart,CUDA::cudart_static>)
  endif()
endif()
add_library(tallywalk::tallywalk ALIAS tallywalk)
target_include_directories(tallywalk INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(tallywalk INTERFACE cxx_std_20)

# Builds emulated/NAME from the same objects with the shared CUDA runtime, which an emulator replaces.
function(tallywalk_add_emulated name)
  if(NOT TALLYWALK_CUDA OR NOT PROJECT_IS_TOP_LEVEL)
    return()
  endif()
  add_executable(emulated_${name} EXCLUDE_FROM_ALL)
  target_link_libraries(emulated_${name} PRIVATE ${ARGN} tallywalk_core CUDA::cudart)
  set_target_properties(emulated_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulated)
  add_dependencies(emulated emulated_${name})
endfunction()
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(emulated)
endif()

if(TALLYWALK_PROGRAM)
  tallywalk_require(CLI11 2.1)
  add_library(tallywalk_cli OBJECT ${cli_sources})
  target_link_libraries(tallywalk_cli PUBLIC tallywalk_private CLI11::CLI11)

  add_executable(tallywalk_program)
  target_link_libraries(tallywalk_program PRIVATE tallywalk_cli tallywalk)
  set_target_properties(tallywalk_program PROPERTIES OUTPUT_NAME tallywalk)
  tallywalk_add_emulated(tallywalk tallywalk_cli)
endif()
