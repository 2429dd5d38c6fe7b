# Installs in `folder` the licence texts of the libraries whose code is compiled into tallywalk. With
# PROGRAM, those of the command line's too. With BUNDLED, those of the shared libraries that this
# target loads, which a wheel carries.
function(tallywalk_install_licences folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg PROGRAM BUNDLED "")
  set(headers boost/version.hpp eigen3/Eigen/Core fmt/format.h hwy/highway.h nlohmann/json.hpp toml++/toml.h)
  if(arg_PROGRAM)
    list(APPEND headers CLI/CLI.hpp)
  endif()
  set(files)
  foreach(header IN LISTS headers)
    unset(path)
    find_file(path ${header} NO_CACHE)
    list(APPEND files $<IF:$<BOOL:${path}>,${path},${header}>)
  endforeach()

  if(TALLYWALK_CUDA)
    file(GLOB cuda_texts ${CUDAToolkit_BIN_DIR}/../EULA.txt
         ${CUDAToolkit_BIN_DIR}/../dist-info/nvidia_cuda_runtime*/licenses/*)
    if(cuda_texts)
      install(FILES ${cuda_texts} DESTINATION ${folder} RENAME cuda.txt)
    else()
      list(APPEND files ${CUDA_cudart_static_LIBRARY})
    endif()
  endif()
  if(arg_BUNDLED)
    list(APPEND files --loaded-by $<TARGET_FILE:${arg_BUNDLED}>)
  endif()

  if(NOT IS_ABSOLUTE ${folder})
    string(PREPEND folder [[${CMAKE_INSTALL_PREFIX}/]])
  endif()
  install(CODE "
    set(files \"${files}\")
    execute_process(COMMAND \"${PROJECT_SOURCE_DIR}/scripts/copy-licences\" \"\$ENV{DESTDIR}${folder}\" \${files}
                    COMMAND_ERROR_IS_FATAL ANY)")
endfunction()
