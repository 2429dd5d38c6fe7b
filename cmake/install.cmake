# A CMake package that works wherever it is moved, and the archives that cpack makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tallywalk)

# Builds all that is installed.
add_custom_target(tallywalk_installed)

function(tallywalk_export name)
  add_dependencies(tallywalk_installed ${ARGN})
  install(TARGETS ${ARGN} EXPORT ${name} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name} NAMESPACE tallywalk:: DESTINATION ${package_folder})
endfunction()

set_target_properties(tallywalk_core PROPERTIES EXPORT_NAME core)
if(BUILD_SHARED_LIBS)
  tallywalk_export(tallywalk-targets tallywalk)
else()
  tallywalk_export(tallywalk-targets tallywalk tallywalk_core)
endif()
if(TARGET tallywalk_mpi)
  set_target_properties(tallywalk_mpi PROPERTIES EXPORT_NAME mpi)
  tallywalk_export(tallywalk-mpi-targets tallywalk_mpi)
endif()

foreach(program tallywalk_program tallywalk_mpi_program)
  if(TARGET ${program})
    install(TARGETS ${program})
    add_dependencies(tallywalk_installed ${program})
  endif()
endforeach()

# Each file is built with its final RUNPATH. CMake would otherwise reserve room for it with empty
# entries, which the loader takes for the working folder.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(target tallywalk tallywalk_mpi tallywalk_program tallywalk_mpi_program)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
    if(BUILD_SHARED_LIBS)
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN $ORIGIN/${libraries})
    endif()
  endif()
endforeach()

# In the source tree, tallywalk/kernels is a link to all of kernels/. Only the steps are public.
install(DIRECTORY include/tallywalk TYPE INCLUDE PATTERN kernels EXCLUDE)
file(GLOB step_folders RELATIVE ${PROJECT_SOURCE_DIR} kernels/*/step)
foreach(folder IN ITEMS kernels/lanes kernels/random ${step_folders})
  install(DIRECTORY ${folder}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tallywalk/${folder}
          REGEX "(per_target.hpp|instruction_order.hpp|simd.inl)$" EXCLUDE)
endforeach()
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

configure_package_config_file(cmake/tallywalk-config.cmake.in package/tallywalk-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
# Source code that asks for an earlier version still compiles with this one.
write_basic_package_version_file(package/tallywalk-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/tallywalk-config.cmake
              ${PROJECT_BINARY_DIR}/package/tallywalk-config-version.cmake
              cmake/tallywalk-fortran.cmake cmake/tallywalk-linked.cmake
        DESTINATION ${package_folder})

# A static library's users need the CUDA runtime even on a CPU, and may have no toolkit.
if(TALLYWALK_CUDA AND NOT BUILD_SHARED_LIBS)
  file(REAL_PATH ${CUDA_cudart_static_LIBRARY} runtime)
  install(FILES ${runtime} DESTINATION ${CMAKE_INSTALL_LIBDIR}/tallywalk RENAME libcudart_static.a)
endif()
include(cmake/pkg_config.cmake)
tallywalk_install_licences(${CMAKE_INSTALL_DOCDIR}/licenses PROGRAM)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(EXISTS /etc/debian_version AND NOT tallywalk_conda_prefix)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_CONTACT "The tallywalk project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(NOT BUILD_SHARED_LIBS)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, libhwy-dev, libtomlplusplus-dev")
  endif()
  include(CPack)
endif()
