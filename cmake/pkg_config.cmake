# Installs tallywalk.pc, which works wherever the installed tree is moved.
file(RELATIVE_PATH pc_includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# C and Fortran compilers link neither OpenMP's library nor C++'s of their own accord.
set(pc_libraries -ltallywalk)
if(NOT BUILD_SHARED_LIBS)
  set(files ${OpenMP_CXX_LIBRARIES})
  foreach(target IN LISTS tallywalk_linked)
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL INTERFACE_LIBRARY)
      get_target_property(file ${target} LOCATION)
      list(PREPEND files ${file})
    endif()
  endforeach()
  if(tallywalk_conda_prefix)
    list(APPEND pc_libraries -L${tallywalk_conda_prefix}/lib -Wl,-rpath,${tallywalk_conda_prefix}/lib)
  endif()
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET file STEM name)
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND pc_libraries -L${folder})
    endif()
    string(REGEX REPLACE "^lib" -l name ${name})
    list(APPEND pc_libraries ${name})
  endforeach()
  if(TALLYWALK_CUDA)
    list(APPEND pc_libraries [[${libdir}/tallywalk/libcudart_static.a]] -ldl -lrt -lpthread)
  endif()
  list(APPEND pc_libraries -lstdc++ -lm)
endif()
list(JOIN pc_libraries " " pc_libraries)

file(CONFIGURE OUTPUT package/tallywalk.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@pc_includes@
fortran_source=${includedir}/tallywalk/tallywalk.f90

Name: tallywalk
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} @pc_libraries@
]])
install(FILES ${PROJECT_BINARY_DIR}/package/tallywalk.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
