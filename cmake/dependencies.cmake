# tallywalk_private carries the flags and libraries of the project's own sources. None of it reaches
# the public headers.
tallywalk_require(Boost 1.74)
tallywalk_require(Eigen3 3.4)
tallywalk_require(fmt 9.1)
tallywalk_require(hwy 1.0.3)
tallywalk_require(nlohmann_json 3.11)
tallywalk_require(tomlplusplus 3.3)
find_path(TALLYWALK_SBML_INCLUDE_DIR sbml/SBMLTypes.h)
include(CMakeDependentOption)
cmake_dependent_option(TALLYWALK_SBML "Read SBML files through libSBML" ON TALLYWALK_SBML_INCLUDE_DIR OFF)
include(cmake/tallywalk-linked.cmake)

add_library(tallywalk_private INTERFACE)
target_include_directories(tallywalk_private INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tallywalk_private INTERFACE
  Boost::headers Eigen3::Eigen fmt::fmt hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  tomlplusplus::tomlplusplus)
target_compile_definitions(tallywalk_private INTERFACE EIGEN_DONT_PARALLELIZE)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # Every such processor has NEON with fused multiply-add, so nothing is chosen at run time. The second
  # macro stops Highway requiring AES. SVE's vectors have no size, so a struct cannot hold them.
  target_compile_definitions(tallywalk_private INTERFACE HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
else()
  # Highway compiles for AVX-512, AVX2 and one lane. Its other targets would only repeat one of these.
  target_compile_definitions(tallywalk_private INTERFACE
    "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_EMU128|HWY_SCALAR))")
endif()
# The same counts on all hardware need every product and sum rounded as it is written.
# g++ 12 warns of overlapping copies in any sum of strings, hence -Wno-restrict.
target_compile_options(tallywalk_private INTERFACE
  -ffp-contract=off -fno-math-errno -fno-semantic-interposition -Wall -Wextra -Wshadow
  -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# Later releases raise these for any reference that a look-up by a temporary name returns, for a
# `FloatingPointScope`, and inside std::vector.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(tallywalk_private INTERFACE
    -Wno-dangling-reference -Wno-dangling-pointer -Wno-free-nonheap-object)
endif()
if(TALLYWALK_SBML)
  target_include_directories(tallywalk_private SYSTEM INTERFACE ${TALLYWALK_SBML_INCLUDE_DIR})
  target_link_libraries(tallywalk_private INTERFACE tallywalk::sbml)
endif()
