# What kernels/cuda/compiler.cu needs: the steps as text, and where the toolkit keeps NVRTC.
file(GLOB steps_files CONFIGURE_DEPENDS kernels/lanes/* kernels/random/* kernels/*/step/*)
file(GLOB step_headers CONFIGURE_DEPENDS kernels/*/step/one_lane.hpp)
set(steps_source ${PROJECT_BINARY_DIR}/generated/steps_source.inc)
add_custom_command(OUTPUT ${steps_source}
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${step_headers}"
          -DOUTPUT=${steps_source} -P ${PROJECT_SOURCE_DIR}/cmake/embed_steps.cmake
  DEPENDS ${steps_files} cmake/embed_steps.cmake VERBATIM)
target_sources(tallywalk_cuda PRIVATE ${steps_source})
set_source_files_properties(kernels/cuda/compiler.cu PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated
  COMPILE_DEFINITIONS TALLYWALK_TOOLKIT_DIR="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(tallywalk_core PRIVATE ${CMAKE_DL_LIBS})
