# tallywalk_private carries the flags and libraries of the project's own sources. None of it reaches
# the public headers.
find_package(Boost 1.74 REQUIRED)
find_package(Eigen3 3.4 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pegtl REQUIRED)
find_path(TALLYWALK_SBML_INCLUDE_DIR sbml/SBMLTypes.h)
include(CMakeDependentOption)
cmake_dependent_option(TALLYWALK_SBML "Read SBML files through libSBML" ON TALLYWALK_SBML_INCLUDE_DIR OFF)
include(cmake/tallywalk-linked.cmake)

add_library(tallywalk_private INTERFACE)
target_include_directories(tallywalk_private INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tallywalk_private INTERFACE
  Boost::headers Eigen3::Eigen fmt::fmt hwy::hwy hwy::hwy_contrib nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX
  taocpp::pegtl tomlplusplus::tomlplusplus tallywalk::csv)
# Highway compiles for AVX-512, AVX2 and the baseline. Targets without fused multiply-add would only
# repeat the baseline's one-lane code.
target_compile_definitions(tallywalk_private INTERFACE
  EIGEN_DONT_PARALLELIZE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
# The same counts on all hardware need every product and sum rounded as it is written.
# g++ 12 warns of overlapping copies in any sum of strings, hence -Wno-restrict.
target_compile_options(tallywalk_private INTERFACE
  -ffp-contract=off -fno-math-errno -fno-semantic-interposition -Wall -Wextra -Wshadow
  -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
if(TALLYWALK_SBML)
  target_include_directories(tallywalk_private SYSTEM INTERFACE ${TALLYWALK_SBML_INCLUDE_DIR})
  target_link_libraries(tallywalk_private INTERFACE tallywalk::sbml)
endif()
