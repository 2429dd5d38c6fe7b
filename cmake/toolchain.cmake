# Refuses a compiler that is too old, and keeps a conda environment apart from the system.
set(tallywalk_install_advice "environment.yml has all that the build needs, without root: see docs/install.md.")

set(least_GNU 12)
set(least_Clang 16)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${least_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "tallywalk needs g++ ${least_GNU} or clang ${least_Clang}, or later, and ${CMAKE_CXX_COMPILER} is "
    "version ${CMAKE_CXX_COMPILER_VERSION}. CXX names another compiler for a new build folder. ${tallywalk_install_advice}")
endif()

# A compiler from conda has a C library of its own, which is older than the system's libraries need.
cmake_path(SET prefix NORMALIZE ${CMAKE_CXX_COMPILER}/../..)
if(EXISTS ${prefix}conda-meta)
  string(REGEX REPLACE "/$" "" tallywalk_conda_prefix ${prefix})
  list(APPEND CMAKE_PREFIX_PATH ${tallywalk_conda_prefix})
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  list(APPEND CMAKE_IGNORE_PATH /bin /usr/bin)
  # Its linker cannot find the system libraries on which a site's MPI depends. The loader will.
  string(APPEND CMAKE_EXE_LINKER_FLAGS " -Wl,--allow-shlib-undefined")
endif()

# conda's Boost has no CMake package, so CMake's own module has to find it.
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 OLD)
endif()

# Finds the package `name`, in version `least` or later. Asked for a version, Eigen's package would
# refuse any later major version.
macro(tallywalk_require name least)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND OR ${name}_VERSION VERSION_LESS ${least})
    message(FATAL_ERROR "${name} ${least} or later was not found. ${tallywalk_install_advice}")
  endif()
endmacro()
